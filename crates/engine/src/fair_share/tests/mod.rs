mod naive;
mod twin;
