//! Read tables as people save them; impute, encode and scale features.
