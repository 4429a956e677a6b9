//! `contention`.
