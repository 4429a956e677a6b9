//! A policy as configuration for a library.
