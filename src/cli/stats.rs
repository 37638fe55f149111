//! The report of `--stats`.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use super::table::{Table, change, counted};
use crate::egraph::{Record, RegionRecord};
use crate::lab::explain::SearchReport;
use crate::lab::names::label;
use crate::lab::{Milliseconds, statistics};
use crate::pipeline::Report;
use crate::{Optimized, Optimizer};

/// How many searches are shown iteration by iteration. Each takes several lines, and the report should stay
/// short.
const LARGEST_REGIONS: usize = 5;

pub struct Stats {
    phase_start: Instant,
    phases: Vec<(&'static str, Duration)>,
}

impl Stats {
    pub fn start() -> Stats {
        Stats { phase_start: Instant::now(), phases: Vec::new() }
    }

    pub fn end_phase(&mut self, name: &'static str) {
        self.phases.push((name, self.phase_start.elapsed()));
        self.phase_start = Instant::now();
    }

    /// `before` and `after` count instructions.
    pub fn render(
        &self,
        [before, after]: [usize; 2],
        optimized: &Optimized,
        optimizer: &Optimizer,
    ) -> String {
        let Optimized { module, report } = optimized;
        let mut phases = Table::new(&["phase", ">ms"]);
        for (name, time) in &self.phases {
            phases.row(&[name, &Milliseconds::from(*time)]);
        }
        let mut budgets = Table::new(&["budget hit", "function"]);
        for function in &report.functions {
            for budget in function.exhausted() {
                let passes = function.out_of_work.join(", ");
                let budget = if budget == "work" { format!("work, in {passes}") } else { budget.into() };
                budgets.row(&[&budget, &label(module.name(function.global))]);
            }
        }
        let mut text = format!(
            "instructions: {before} before, {after} after ({})\n{} optimized, {} hit a budget\nwork: {}\n",
            change(before as u64, after as u64),
            counted(report.functions.len(), "function"),
            report.functions.iter().filter(|function| function.exhausted().next().is_some()).count(),
            counted(optimized.work(), "step"),
        );
        let [stops, largest] = regions(optimized, optimizer);
        for table in
            [rules(report, optimizer), steps(report), stops, largest, phases, passes(report), budgets]
        {
            if !table.is_empty() {
                text += &format!("\n{table}");
            }
        }
        text
    }
}

fn rules(report: &Report, optimizer: &Optimizer) -> Table {
    let mut table = Table::new(&["rule", ">used"]);
    for rule in statistics::rules(report, optimizer).iter().take_while(|rule| rule.used > 0) {
        table.row(&[&rule.name, &rule.used]);
    }
    table
}

/// How the searches ended, and the course of the largest.
fn regions(Optimized { module, report }: &Optimized, optimizer: &Optimizer) -> [Table; 2] {
    let mut regions = Vec::new();
    for function in &report.functions {
        regions.extend(function.record.regions.iter().map(|region| (function.global, region)));
    }
    regions.sort_by_key(|(_, region)| region.saturation.stop);
    let mut stops = Table::new(&[
        "search ended by",
        ">regions",
        ">improved",
        ">proved optimal",
        ">cost before",
        ">extracted",
        ">lower bound",
    ]);
    for group in regions.chunk_by(|a, b| a.1.saturation.stop == b.1.saturation.stop) {
        let sum = |part: fn(&RegionRecord) -> u64| group.iter().map(|(_, region)| part(region)).sum::<u64>();
        stops.row(&[
            &group[0].1.saturation.stop.name(),
            &group.len(),
            &sum(|it| (it.cost < it.before).into()),
            &sum(|it| (it.cost == it.bound).into()),
            &sum(|it| it.before),
            &sum(|it| it.cost),
            &sum(|it| it.bound),
        ]);
    }
    regions.sort_by_key(|(_, region)| Reverse(region.saturation.iterations.last().map(|last| last.nodes)));
    let mut largest =
        Table::new(&[">iteration", ">nodes", ">classes", "banned rules, and how the largest searches ended"]);
    for (global, region) in regions.into_iter().take(LARGEST_REGIONS) {
        let search = SearchReport::of(region, optimizer);
        for (number, iteration) in (1..).zip(&search.iterations) {
            largest.row(&[&number, &iteration.nodes, &iteration.classes, &iteration.banned.join(", ")]);
        }
        largest.row(&[&"", &"", &"", &format_args!("{}: {search}", label(module.name(global)))]);
    }
    [stops, largest]
}

fn steps(report: &Report) -> Table {
    let mut table = Table::new(&["step", ">times"]);
    for (step, count) in statistics::steps(report) {
        table.row(&[&step, &count]);
    }
    table
}

fn passes(report: &Report) -> Table {
    let total = |part: fn(&Record) -> Duration| {
        Milliseconds::from(report.functions.iter().map(|function| part(&function.record)).sum::<Duration>())
    };
    let mut table = Table::new(&["pass", ">ms, all threads"]);
    for (pass, time) in statistics::passes(report) {
        table.row(&[&pass, &Milliseconds::from(time)]);
        if pass == "saturate" {
            table.row(&[&"  refine", &total(|record| record.refine)]);
            table.row(&[&"  lift", &total(|record| record.lift)]);
            table.row(&[&"  saturate", &total(|record| record.saturate)]);
            table.row(&[&"  extract and lower", &total(|record| record.extract)]);
        }
    }
    table
}
