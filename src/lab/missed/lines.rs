//! Where an instruction is in the source program, by the debug information of its module.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Metadata, Value};
use crate::text::unescape;

/// The nodes of a module's debug information, each as it is spelled. The optimizer reads only their sizes.
pub struct SourceLines<'a>(FxHashMap<u32, &'a str>);

impl<'a> SourceLines<'a> {
    pub fn of(module: &'a str) -> SourceLines<'a> {
        let nodes = module.lines().filter_map(|line| {
            let (number, node) = line.strip_prefix('!')?.split_once(" = ")?;
            node.contains("!DI").then_some((number.parse().ok()?, node))
        });
        SourceLines(nodes.collect())
    }

    /// As `file:line`. For inlined code, that is where the callee has it.
    pub fn place(&self, func: &Function, inst: Value) -> Option<String> {
        let attachment = func[inst].attachments().iter().find(|attachment| attachment.kind == "dbg")?;
        let Metadata::Ref(number) = attachment.node else { return None };
        let location = *self.0.get(&number)?;
        let line = number_after(location, "line: ").filter(|&line| line > 0)?;
        let file = self.linked(self.linked(location, "scope: !")?, "file: !")?;
        let name = file.split_once("filename: \"")?.1.split('"').next()?;
        Some(format!("{}:{line}", String::from_utf8_lossy(&unescape(name))))
    }

    fn linked(&self, node: &str, field: &str) -> Option<&'a str> {
        self.0.get(&number_after(node, field)?).copied()
    }
}

/// The text between quotes is a name, which may hold anything.
fn number_after(node: &str, field: &str) -> Option<u32> {
    let (_, rest) = node.split('"').step_by(2).find_map(|outside| outside.split_once(field))?;
    rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}
