//! The rules and the costs that an optimizer is made from.

use super::Error;
use crate::cost::{Goal, Preference, Table};
use crate::proof::rules::screen;
use crate::rules::{self, REVERSED, Rule, RuleError};

/// The rules in Rust that only evaluate, by the semantics that proofs rest on too.
const CONSTANT_FOLDING: [&str; 2] = ["fold-constants", "fold-undefined"];

/// A set of rewrite rules, in the language that `docs/rules.md` describes.
///
/// ```
/// let mut rules = eqopt::Rules::built_in();
/// let error = rules.add("mine.rules", "\n(rule short (add ?x) = ?x)").unwrap_err();
/// assert_eq!(error.line(), 2);
/// ```
#[derive(Clone)]
pub struct Rules(pub(crate) Vec<Rule>);

/// What each operation costs, and so which of two equal programs is the better.
/// The default serves both size and speed on the module's target, and heeds `optsize` and `minsize`.
#[derive(Clone, Default)]
pub struct Costs(pub(crate) Preference);

impl Rules {
    /// The rules that come with eqopt.
    pub fn built_in() -> Rules {
        Rules(rules::built_in())
    }

    /// No rules, not even the folding of constants. Equal values are still shared.
    pub fn none() -> Rules {
        Rules(Vec::new())
    }

    /// Adds the rules in `text`, which reports will place in `file`. If one of them is malformed, was
    /// added already or fails a quick test of its truth, none is added.
    pub fn add(&mut self, file: &str, text: &str) -> Result<(), Error> {
        self.add_checked_by(file, text, |added| screen(added))
    }

    pub(crate) fn add_checked_by(
        &mut self,
        file: &str,
        text: &str,
        check: impl FnOnce(&mut [Rule]) -> Result<(), RuleError>,
    ) -> Result<(), Error> {
        let added = self.read(file, text, check);
        self.0.extend(added.map_err(|error| Error::on_line(text, error.line, error.message))?);
        Ok(())
    }

    /// Removes each rule whose name passes `test`, and says how many did. The name of a `<=>` rule
    /// stands for both its directions.
    pub fn remove(&mut self, mut test: impl FnMut(&str) -> bool) -> usize {
        self.0
            .extract_if(.., |rule| {
                test(&rule.name) || rule.name.strip_suffix(REVERSED).is_some_and(&mut test)
            })
            .count()
    }

    /// Removes the rules of a group or of a file, such as `phi-sink` or `shifts`, and says how many there were.
    pub fn remove_group(&mut self, name: &str) -> usize {
        self.0.extract_if(.., |rule| rule.names().any(|own| own == name) || rule.is_in_file(name)).count()
    }

    /// Keeps just constant folding and the rules that are proved at 32 bits, and says how many went.
    /// [`Rules::add`] proves nothing, so the rules of a text go too.
    ///
    /// ```
    /// let mut rules = eqopt::Rules::built_in();
    /// assert!(rules.keep_proved() > 0);
    /// rules.add("mine.rules", "(rule mine (sub (add ?x ?x) ?x) = ?x)").unwrap();
    /// assert_eq!(rules.keep_proved(), 1);
    /// ```
    pub fn keep_proved(&mut self) -> usize {
        let folds = |rule: &Rule| rule.rewrite.is_none() && CONSTANT_FOLDING.contains(&rule.name.as_str());
        self.0.extract_if(.., |rule| !rule.is_proved && !folds(rule)).count()
    }

    /// The rules in `text`, if they can join these, and the missing built-in ones that it names.
    fn read(
        &self,
        file: &str,
        text: &str,
        check: impl FnOnce(&mut [Rule]) -> Result<(), RuleError>,
    ) -> Result<Vec<Rule>, RuleError> {
        let (mut added, references): (Vec<_>, Vec<_>) =
            rules::read(file, text)?.into_iter().partition(|rule| rule.rewrite.is_some());
        // A stored file must go on loading when eqopt comes to have one of its rules.
        let (built_in, earlier): (Vec<_>, Vec<_>) = self.0.iter().cloned().partition(Rule::is_built_in);
        rules::check_distinct(&earlier, &added)?;
        let mut named = rules::resolve(&references)?;
        named.retain(|rule| built_in.iter().all(|known| known.name != rule.name));
        check(&mut added)?;
        added.extend(named);
        Ok(added)
    }
}

impl Costs {
    /// For the smallest code.
    pub fn size() -> Costs {
        Costs::default().aiming_at(Goal::Size)
    }

    /// For the fastest code.
    pub fn speed() -> Costs {
        Costs::default().aiming_at(Goal::Speed)
    }

    /// Reads a table of operators' costs, as `--cost FILE` does.
    pub fn read(text: &str) -> Result<Costs, Error> {
        let table = Table::parse(text).map_err(|error| Error::on_line(text, error.line, error.message))?;
        Ok(Costs(Preference { table: Some(table.into()), goal: Some(Goal::Both) }))
    }

    pub(crate) fn aiming_at(self, goal: Goal) -> Costs {
        Costs(Preference { goal: Some(goal), ..self.0 })
    }
}
