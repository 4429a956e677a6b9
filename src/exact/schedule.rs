//! When each attempt is made, if every call fails at once.
