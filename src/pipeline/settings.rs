//! The rules and the costs that an optimizer is made from.

use super::Error;
use crate::egraph::{Budget, CostModel, Engine};
use crate::proof::rules::screen;
use crate::rules::{self, REVERSED, Rule, RuleError};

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
/// The default serves both size and speed.
#[derive(Clone, Default)]
pub struct Costs(pub(crate) CostModel);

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
        self.add_checked_by(file, text, screen)
    }

    pub(crate) fn add_checked_by(
        &mut self,
        file: &str,
        text: &str,
        check: impl FnOnce(&[Rule]) -> Result<(), RuleError>,
    ) -> Result<(), Error> {
        let added = self.read(file, text).and_then(|added| check(&added).map(|()| added));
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

    /// The rules in `text`, if they can join these.
    fn read(&self, file: &str, text: &str) -> Result<Vec<Rule>, RuleError> {
        let added = rules::read(file, text)?;
        // A stored file must go on loading when eqopt comes to have one of its rules.
        let earlier: Vec<Rule> = self.0.iter().filter(|rule| !rule.is_built_in()).cloned().collect();
        rules::check_distinct(&earlier, &added)?;
        Engine::new(&added, CostModel::default(), Budget::default()).map_err(|unknown| {
            let Rule { name, origin, .. } = &added[unknown.rule];
            RuleError::new(origin.line, format!("no rule named `{name}` is written in Rust"))
        })?;
        Ok(added)
    }
}

impl Costs {
    /// For the smallest code.
    pub fn size() -> Costs {
        Costs(CostModel::size())
    }

    /// For the fastest code.
    pub fn speed() -> Costs {
        Costs(CostModel::speed())
    }

    /// Reads a table of operators' costs, as `--cost FILE` does.
    pub fn read(text: &str) -> Result<Costs, Error> {
        CostModel::parse(text).map(Costs).map_err(|error| Error::on_line(text, error.line, error.message))
    }
}
