//! Machine code, as LLVM's `llc` generates it.

use std::borrow::Cow;
use std::time::Duration;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::llvm::{Tool, ToolError};
use super::names::symbol;
use crate::ir::{Global, Op};
use crate::{Module, edit};

/// Those of a usual build on Linux.
pub const FLAGS: [&str; 2] = ["-O2", "-relocation-model=pic"];
/// The size of a jump to another function then does not depend on what lies between the two.
const APART: &str = "-function-sections";

pub struct Llc {
    pub tool: Tool,
    pub timeout: Duration,
}

/// How much machine code a module has.
#[derive(Default)]
pub struct Bytes {
    /// In all sections of code, with the padding between functions.
    pub text: u64,
    functions: FxHashMap<Vec<u8>, u64>,
}

/// The instructions and labels of each function of a module.
#[derive(Default)]
pub struct Assembly(FxHashMap<Vec<u8>, String>);

impl Llc {
    pub fn bytes(&self, module: &str, flags: &[&str]) -> Result<Bytes, ToolError> {
        let file = tempfile::NamedTempFile::new()?;
        self.run(module, &[flags, &["-filetype=obj", "-o", &file.path().to_string_lossy()]].concat())?;
        Bytes::read(&std::fs::read(file.path())?).map_err(|error| {
            ToolError::Refused(format!("its output is no ELF, Mach-O or COFF object: {error}"))
        })
    }

    pub fn assembly(&self, module: &str, flags: &[&str]) -> Result<Assembly, ToolError> {
        self.run(module, flags).map(|text| Assembly::read(&text))
    }

    /// Each function as if it were alone, so that its size can be compared with what [`Llc::bytes_of_some`] gives.
    pub fn bytes_of_each(&self, module: &Module) -> Result<Bytes, ToolError> {
        self.bytes(&module.to_string(), &[APART])
    }

    /// Spares `llc` the other functions, by cutting each off after its first block.
    pub fn bytes_of_some(&self, mut module: Module, wanted: &FxHashSet<Global>) -> Result<Bytes, ToolError> {
        for func in module.ir.functions.iter_mut().filter(|func| !wanted.contains(&func.global)) {
            let entry = func.entry();
            if !func.successors(entry).is_empty() && func[func.terminator(entry)].ty.is_void() {
                let end = edit::create_terminator(func, Op::Unreachable, &[], &[]);
                edit::replace_terminator(func, entry, end);
                edit::remove_unreachable(func);
            }
        }
        self.bytes_of_each(&module)
    }

    fn run(&self, module: &str, flags: &[&str]) -> Result<String, ToolError> {
        // A private function has no symbol, and so no size. Its code is that of an internal one.
        let lines = module.split_inclusive('\n').map(|line| match line.strip_prefix("define private ") {
            Some(rest) => format!("define internal {rest}").into(),
            None => Cow::from(line),
        });
        let module: String = lines.collect();
        Ok(self.tool.run(&[&FLAGS, flags].concat(), module.as_bytes(), self.timeout)?.output)
    }
}

impl Bytes {
    /// Of the function that is spelled so. One that is `available_externally` has none.
    pub fn of(&self, name: &str) -> u64 {
        self.functions.get(&linked_name(name)).copied().unwrap_or(0)
    }

    fn read(bytes: &[u8]) -> object::Result<Bytes> {
        let file = object::File::parse(bytes)?;
        let mut symbols: Vec<_> = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).collect();
        symbols.sort_by_key(|symbol| (symbol.section_index().map(|index| index.0), symbol.address()));
        let has_prefix = file.format() == object::BinaryFormat::MachO
            || (file.format(), file.architecture())
                == (object::BinaryFormat::Coff, object::Architecture::I386);
        let mut functions = FxHashMap::default();
        for group in symbols.chunk_by(|a, b| a.section_index() == b.section_index()) {
            let Some(section) = group[0].section_index() else { continue };
            let section = file.section_by_index(section)?;
            for symbol in group {
                // Only ELF gives sizes. Elsewhere a function ends where the next one starts.
                let next = group.get(group.partition_point(|other| other.address() <= symbol.address()));
                let end = next.map_or(section.address() + section.size(), ObjectSymbol::address);
                let is_elf = file.format() == object::BinaryFormat::Elf;
                let size = if is_elf { symbol.size() } else { end.saturating_sub(symbol.address()) };
                let name = symbol.name_bytes()?;
                let name = if has_prefix { name.strip_prefix(b"_").unwrap_or(name) } else { name };
                functions.insert(name.to_vec(), size);
            }
        }
        let code = file.sections().filter(|section| section.kind() == SectionKind::Text);
        Ok(Bytes { text: code.map(|section| section.size()).sum(), functions })
    }
}

impl Assembly {
    /// Of the function that is spelled so.
    pub fn of(&self, name: &str) -> &str {
        self.0.get(&linked_name(name)).map_or("", String::as_str)
    }

    /// `llc` marks each function with comments, whose first one shows how the target starts a comment.
    fn read(text: &str) -> Assembly {
        let mut functions = FxHashMap::default();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let Some((before, name)) = line.split_once(" -- Begin function ") else { continue };
            let comment = format!("{} ", before.split_whitespace().last().unwrap_or("#"));
            let body = lines.by_ref().take_while(|line| !line.ends_with("-- End function"));
            let code = body.filter_map(|line| tidy(line.split(&comment).next()?));
            functions.insert(name.as_bytes().to_vec(), code.collect());
        }
        Assembly(functions)
    }
}

/// How many instructions there are in what [`Assembly::of`] gives.
pub fn instructions(assembly: &str) -> usize {
    assembly.lines().filter(|line| line.starts_with(' ')).count()
}

/// An instruction or the label of a block. A label loses the number of its function, which differs from module to module.
fn tidy(line: &str) -> Option<String> {
    let mut parts = line.trim().split("LBB");
    let first = parts.next()?.to_owned();
    let text = parts.fold(first, |text, part| {
        text + "LBB" + part.trim_start_matches(|digit: char| digit.is_ascii_digit())
    });
    if !line.starts_with('\t') {
        return text.trim_start_matches('.').starts_with("LBB").then(|| text + "\n");
    }
    let (mnemonic, operands) = text.split_once('\t').unwrap_or((&text, ""));
    let is_instruction = mnemonic.starts_with(|first: char| first.is_ascii_alphabetic());
    is_instruction
        .then(|| format!("  {mnemonic:7} {}", operands.replace('\t', " ")).trim_end().to_owned() + "\n")
}

/// Without the mark that tells LLVM to add no prefix.
fn linked_name(spelled: &str) -> Vec<u8> {
    let name = symbol(spelled);
    name.strip_prefix(b"\x01").map(<[u8]>::to_vec).unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assembly_keeps_instructions_and_the_labels_of_blocks() {
        let text = "\t.globl\tf   // -- Begin function f\nf:  // @f\n\t.cfi_startproc\n// %bb.0:\n\tadd\tw0, w0, #1  // why\n\
                    .LBB12_1:\n\t//APP\n\tb\t.LBB12_1\n.Lfunc_end12:\n   // -- End function\n\tnop\n";
        let assembly = Assembly::read(text);
        assert_eq!(assembly.of("f"), "  add     w0, w0, #1\n.LBB_1:\n  b       .LBB_1\n");
        assert_eq!(instructions(assembly.of("\"\\01f\"")), 2);
    }
}
