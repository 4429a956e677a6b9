//! Simulations in which clients affect one another, event by event in virtual time.
