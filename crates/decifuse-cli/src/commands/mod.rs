pub mod compare;
pub mod evaluate;
pub mod fit;
pub mod fuse;
pub mod inspect;
pub mod predict;
