//! Tests of the `eqopt` command, run as a user runs it.

mod command;
mod compare;
mod fuzz;
mod growth;
mod rules_check;
mod sandbox;
mod verify;
