//! Cumulo's command line.
