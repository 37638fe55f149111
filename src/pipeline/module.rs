//! A module with the text that it was read from.

use std::borrow::Cow;
use std::fmt::{self, Display};

use rayon::prelude::*;

use super::Error;
use crate::analysis::effects::is_hint;
use crate::analysis::verifier::verify_input;
use crate::ir::{self, Function, Global};
use crate::proof::{Effort, Validation, validate};
use crate::text::{self, Options, Reprint, Source};

/// A module of LLVM IR that has been read and verified. It displays as the text that it was read from.
///
/// ```
/// let error = eqopt::Module::read("define i32 @f() {\n  ret i32 %x\n}").err().unwrap();
/// assert_eq!((error.line(), error.column()), (2, 11));
/// ```
pub struct Module {
    pub(crate) ir: ir::Module,
    pub(crate) source: Source,
    options: Options,
}

impl Module {
    /// Reads the textual IR of LLVM 14 to 22. What is printed later uses only syntax that this text
    /// shows its LLVM to have.
    pub fn read(text: impl Into<String>) -> Result<Module, Error> {
        Module::read_for(text.into(), None)
    }

    /// The same, where `llvm` is the major version that will read the output, if that is known. The
    /// output may then use all of that version's syntax.
    pub fn read_for(text: String, llvm: Option<u32>) -> Result<Module, Error> {
        let options = Options { llvm };
        let (ir, mut source) = text::read(text, options).map_err(Error)?;
        verify_input(&ir, &source).map_err(Error)?;
        source.forget_offsets();
        Ok(Module { ir, source, options })
    }

    /// The module as it was read.
    pub(crate) fn original(&self) -> Module {
        let (ir, source) =
            text::read(self.source.text().to_owned(), self.options).expect("it was read before");
        Module { ir, source, options: self.options }
    }

    /// Checks that `after` refines it. Both are as they were read.
    pub(crate) fn validate(&self, after: &Module, effort: &Effort) -> Validation {
        validate([self, after].map(|module| (&module.ir, &module.source)), effort)
    }

    /// Gives up each function for its text, so that memory never holds all of both.
    pub(crate) fn drain(&mut self, reprint: Reprint) -> impl Display {
        let functions = self.ir.functions.drain(..).map(Cow::Owned).collect();
        self.printed(functions, reprint)
    }

    fn printed(&self, functions: Vec<Cow<Function>>, reprint: Reprint) -> impl Display + use<'_> {
        let pieces = text::print_pieces(&self.ir.context, functions, &self.source, reprint);
        fmt::from_fn(move |f| pieces.iter().try_for_each(|piece| f.write_str(piece)))
    }

    pub(crate) fn function_text(&self, func: &Function) -> String {
        text::print_function(func, &self.ir.context)
    }

    /// As spelled after the `@`.
    pub(crate) fn name(&self, global: Global) -> &str {
        &self.ir.context.globals[global].name
    }

    /// Hints, such as lifetime markers, do not count: deleting one is no gain.
    pub(crate) fn instructions_in(&self, func: &Function) -> usize {
        func.all_insts().filter(|&inst| !is_hint(func, &self.ir.context, inst)).count()
    }

    pub(crate) fn instruction_count(&self) -> usize {
        self.ir.functions.par_iter().map(|func| self.instructions_in(func)).sum()
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.printed(self.ir.functions.iter().map(Cow::Borrowed).collect(), Reprint::Changed).fmt(f)
    }
}
