//! A fleet of clients and the workers that serve it.
