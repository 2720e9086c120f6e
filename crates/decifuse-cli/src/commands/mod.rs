pub mod compare;
pub mod evaluate;
pub mod fit;
pub mod fuse;
pub mod inspect;
pub mod predict;
pub mod retune;
pub mod score;
