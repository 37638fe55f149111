//! Tests of the `eqopt` command, run as a user runs it.

mod algebra;
mod bisect;
mod command;
mod compare;
mod fuzz;
mod growth;
mod laboratory;
mod launchers;
mod learn;
mod missed;
mod readme;
mod rules_check;
mod sandbox;
mod search;
mod tutorial;
mod verify;
