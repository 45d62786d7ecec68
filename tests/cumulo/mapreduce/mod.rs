//! mapreduce.
