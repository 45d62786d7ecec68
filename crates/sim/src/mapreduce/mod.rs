//! The mapreduce driver.
