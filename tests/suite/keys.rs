//! No key is ignored in silence: it changes the result, or the command says that it does not.

mod changes;
mod command;
mod unused;
