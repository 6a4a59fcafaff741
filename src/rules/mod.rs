//! Each family's rules, written to be read. They define what the built-ins mean, and are the engines' plain twins.

pub mod coins;
pub mod infection;
pub mod listing;
pub mod numbers;
pub mod patterns;
pub mod rectangles;
pub mod sequences;
pub mod shapes;
pub mod sliding;

#[cfg(test)]
mod tests;
