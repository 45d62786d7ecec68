//! The index driver.
