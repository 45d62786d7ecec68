//! Max-min fair sharing of links.
