//! `capacity`.
