//! Cumulo's tables, charts, pages and traces.
