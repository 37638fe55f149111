//! The names of functions and files, as a reader wants to see them.

use std::fmt::{self, Write};
use std::path::{Component, Path, PathBuf};

use crate::text::unescape;

/// A few hundred bytes of back-references can stand for a name of any length. A longer one stays mangled.
const MAX_DEMANGLED: usize = 1 << 16;
/// A longer name loses its template arguments in a table, since it would wrap in most terminals.
const COMFORTABLE: usize = 100;

/// The bytes of the name that is spelled so after an `@`.
pub fn symbol(spelled: &str) -> Vec<u8> {
    unescape(spelled.trim_matches('"'))
}

/// Whether the user means the function that is spelled `name`. The `@`, quotes and escapes are optional,
/// and a demangled name will do, with or without its parameters.
pub fn is_named(name: &str, wanted: &str) -> bool {
    let has_parameters = |full: &str| full.strip_prefix(wanted).is_some_and(|rest| rest.starts_with('('));
    symbol(name) == symbol(wanted.strip_prefix('@').unwrap_or(wanted))
        || demangled(name).is_some_and(|full| {
            [abbreviated(&full), full].iter().any(|form| form == wanted || has_parameters(form))
        })
}

/// The name in the source, if that is Rust or C++.
pub fn demangled(spelled: &str) -> Option<String> {
    let symbol = String::from_utf8(symbol(spelled)).ok()?;
    // Both demanglers also take names without the underscore, and `f` would come out as `float`.
    if !symbol.starts_with("_Z") && !symbol.starts_with("_R") {
        return None;
    }
    let mut name = Bounded(String::new());
    // Rust's older names are those of C++ functions without parameters, and end in a hash.
    match rustc_demangle::try_demangle(&symbol) {
        Ok(rust) => write!(name, "{rust:#}").ok()?,
        Err(_) => {
            let options = cpp_demangle::DemangleOptions::new().no_return_type();
            cpp_demangle::Symbol::new(&symbol).ok()?.structured_demangle(&mut name, &options).ok()?
        }
    }
    Some(name.0).filter(|name| !name.contains(char::is_control))
}

/// What a table calls a function.
pub fn label(spelled: &str) -> String {
    demangled(spelled).map_or_else(|| format!("@{spelled}"), |name| abbreviated(&name))
}

/// Has `<…>` for the arguments of templates, if the name is long.
fn abbreviated(name: &str) -> String {
    if name.len() <= COMFORTABLE {
        return name.to_owned();
    }
    // Rust's `<Type as Trait>` follows no name, and holds the most telling part.
    let (mut short, mut depth, mut previous) = (String::new(), 0, ' ');
    for letter in name.chars() {
        let follows_name =
            (previous.is_alphanumeric() || "_:]".contains(previous)) && !short.ends_with("operator");
        match letter {
            '<' if depth > 0 => depth += 1,
            '<' if follows_name => {
                short += "<…>";
                depth = 1;
            }
            '>' if depth > 0 && previous != '-' => depth -= 1,
            _ if depth == 0 => short.push(letter),
            _ => {}
        }
        previous = letter;
    }
    if depth == 0 { short } else { name.to_owned() }
}

/// The paths without the directories that all of them start with.
pub fn shortened(paths: &[PathBuf]) -> Vec<&Path> {
    fn folders(path: &Path) -> impl Iterator<Item = Component<'_>> {
        path.parent().into_iter().flat_map(Path::components)
    }
    let shared = |path: &PathBuf| folders(path).zip(folders(&paths[0])).take_while(|(a, b)| a == b).count();
    let common = paths.iter().map(shared).min().unwrap_or(0);
    let rests = paths.iter().map(|path| {
        let mut rest = path.components();
        rest.by_ref().take(common).for_each(drop);
        rest.as_path()
    });
    rests.collect()
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > MAX_DEMANGLED { Err(fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mangled_names_change() {
        for (spelled, expected) in [
            ("f", "@f"),
            ("_Zbad", "@_Zbad"),
            ("_ZN3geo4areaEii", "geo::area(int, int)"),
            ("\"_ZN3geo12Box$LT$T$GT$4area17h0123456789abcdefE\"", "geo::Box<T>::area"),
            ("_RNvNtCs1234_3geo3box4area", "geo::box::area"),
        ] {
            assert_eq!(label(spelled), expected);
            assert!(is_named(spelled, expected) && is_named(spelled, spelled), "{spelled}");
        }
        assert!(is_named("_ZN3geo4areaEii", "geo::area") && !is_named("_ZN3geo4areaEii", "geo::are"));
    }

    #[test]
    fn a_long_name_loses_its_template_arguments() {
        let long = "pair<int, fn() -> int>, ".repeat(5);
        assert_eq!(abbreviated(&format!("map<{long}>::operator<<(set<int>)")), "map<…>::operator<<(set<…>)");
        assert_eq!(abbreviated(&format!("<Map<{long}> as Drop>::drop")), "<Map<…> as Drop>::drop");
    }

    #[test]
    fn paths_keep_what_tells_them_apart() {
        let paths = ["/w/ir/a/x.ll", "/w/ir/b/x.ll", "/w/ir/y.ll"].map(PathBuf::from);
        assert_eq!(shortened(&paths), ["a/x.ll", "b/x.ll", "y.ll"].map(Path::new));
        assert_eq!(shortened(&paths[..1]), [Path::new("x.ll")]);
    }
}
