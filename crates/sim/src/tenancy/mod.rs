//! The tenancy driver.
