//! Analyses that are kept through edits of which nobody tells them.

use super::alias::{Aliases, Location, Trips};
use super::clobbers::{Clobbers, State};
use super::dominators::Dominators;
use super::facts::{Facts, Induction};
use super::view::View;
use crate::ir::{Constant, Flags, Function, Logging, Module, Op, Type, Value};
use crate::text;

const FUNCTION: &str = "define i8 @f(ptr %p, i8 %x) {
  %slot = alloca i8
  %other = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %other
  %loaded = load i8, ptr %slot
  %more = add nuw i8 %x, 1
  %double = zext i8 %more to i16
  ret i8 %loaded
}";

/// Runs `test` with the log open, and with it closed.
fn in_each_mode(test: impl Fn(&mut Module, &Dominators, &[Value])) {
    for logging in [Logging::Closed, Logging::Open, Logging::Checked] {
        let (mut module, _) = text::read(FUNCTION.into(), text::Options::default()).unwrap();
        let func: &mut Function = &mut module.functions[0];
        func.set_logging(logging);
        let (dom, insts) = (Dominators::new(func), func.all_insts().collect::<Vec<_>>());
        test(&mut module, &dom, &insts);
    }
}

#[test]
fn a_footprint_follows_the_base_of_its_address() {
    in_each_mode(|Module { context: cx, functions }, dom, insts| {
        let (func, mut aliases) = (&mut functions[0], Aliases::default());
        let read = Location::of(func, cx, insts[3]).unwrap();
        assert!(!aliases.may_write(View { func, cx, dom }, insts[2], &read, Trips::Same));
        let zero = func.intern(Constant::zero(Type::int(64)));
        func.set_operands(insts[1], &[insts[0], zero]);
        assert!(aliases.may_write(View { func, cx, dom }, insts[2], &read, Trips::Same));
    });
}

#[test]
fn a_memory_state_sees_a_new_write() {
    in_each_mode(|Module { context: cx, functions }, dom, insts| {
        let func = &mut functions[0];
        let (mut clobbers, read) = (Clobbers::new(func, cx, dom), Location::of(func, cx, insts[3]).unwrap());
        assert_eq!(clobbers.state(View { func, cx, dom }, &read), State::Entry);
        let store = func.create_before(insts[3], Op::Store, func[insts[2]].ty, &[func.params()[1], insts[0]]);
        assert_eq!(clobbers.state(View { func, cx, dom }, &read), State::After(store));
    });
}

#[test]
fn a_fact_goes_with_the_flag_that_it_rests_on() {
    in_each_mode(|Module { context: cx, functions }, dom, insts| {
        let (func, mut facts) = (&mut functions[0], Facts::new(Induction::On));
        assert!(facts.of(View { func, cx, dom }, insts[5]).unwrap().is_nonzero());
        func[insts[4]].flags = Flags::empty();
        assert!(!facts.of(View { func, cx, dom }, insts[5]).unwrap().is_nonzero());
    });
}

/// The second function differs from the first by an edit that is in no log.
#[test]
#[should_panic(expected = "a stale fact")]
fn checking_mode_catches_an_edit_that_the_log_has_missed() {
    let read = |source: String| text::read(source, text::Options::default()).unwrap().0;
    let (mut facts, mut before) = (Facts::new(Induction::On), read(FUNCTION.into()));
    let mut after = read(FUNCTION.replace("add nuw", "add nsw"));
    for Module { context: cx, functions } in [&mut before, &mut after] {
        let func = &mut functions[0];
        func.set_logging(Logging::Checked);
        let last = func.previous(func.terminator(func.entry())).unwrap();
        if func.all_insts().any(|inst| func[inst].flags == Flags::NSW) {
            func.set_name(last, "renamed".into());
        }
        facts.of(View { func, cx, dom: &Dominators::new(func) }, last);
    }
}
