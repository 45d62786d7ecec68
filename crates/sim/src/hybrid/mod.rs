//! The hybrid driver.
