//! A generated function, repeated many times within one, as unrolling, inlining and macros do.

use std::collections::HashMap;

/// How the copies are joined. They all share the parameters, and so repeat each other's tests.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Layout {
    /// One after the other, with all results alive until the end.
    Row,
    /// The same, and each takes the result of the one before in place of a parameter.
    Chain,
    /// As the cases of a switch in a loop, each of which names the next.
    Cases,
}

impl Layout {
    pub const ALL: [Layout; 3] = [Layout::Row, Layout::Chain, Layout::Cases];
}

/// `module` is the generator's, whose last function is `@f`.
pub fn repeat(module: &str, layout: Layout, copies: usize) -> String {
    let (before, rest) = module.rsplit_once("\ndefine ").expect("it defines a function");
    let (header, rest) = rest.split_once('\n').expect("the header is a line");
    let (body, after) = rest.split_once("\n}").expect("the body ends");
    let ty = body.lines().find_map(|line| line.strip_prefix("  ret ")).map_or("i8", leading_type);
    let params = header.split_once("@f(").expect("it is `@f`").1;
    let carried =
        params.split(", ").find(|param| leading_type(param) == ty).and_then(|param| locals(param).next());

    let (mut slots, mut code, mut end) = (String::new(), String::new(), String::new());
    for copy in 0..copies {
        let defined = body.lines().filter_map(defined_by);
        let mut names: HashMap<&str, String> = defined.map(|name| (name, format!("{name}.{copy}"))).collect();
        // The cases all update one variable.
        let (result, earlier) = if layout == Layout::Cases { (0, 0) } else { (copy + 1, copy) };
        slots += &format!("  %result{} = alloca {ty}\n", copy + 1);
        code += &format!("copy{copy}:\n");
        if let Some(param) = carried
            && layout != Layout::Row
        {
            names.insert(param, format!("carried{copy}"));
            code += &format!("  %carried{copy} = load {ty}, ptr %result{earlier}\n");
        }
        code += &format!("  br label %b0.{copy}\n");
        for line in body.lines().map(|line| renamed(line, &names)) {
            match line.strip_prefix("  ret ") {
                Some(value) => {
                    code += &format!(
                        "  store {}, ptr %result{result}\n  br label %done{copy}\n",
                        value.trim_end()
                    )
                }
                None if line.contains(" = alloca ") => slots += &line,
                None => code += &line,
            }
        }
        code += &format!("done{copy}:\n");
        if layout == Layout::Cases {
            code +=
                &format!("  store i32 {}, ptr %state\n  br label %dispatch\n", (5 * copy + 3) % (copies + 1));
        } else {
            code += &format!("  br label %copy{}\n", copy + 1);
            end += &format!(
                "  %kept{copy} = load {ty}, ptr %result{result}\n  call void @keep.result({ty} %kept{copy})\n"
            );
        }
    }
    let start = if layout == Layout::Cases {
        let cases: String = (0..copies).map(|copy| format!("    i32 {copy}, label %copy{copy}\n")).collect();
        format!(
            "  br label %dispatch\ndispatch:\n  %case = load i32, ptr %state\n  switch i32 %case, label %copy{copies} [\n{cases}  ]\n"
        )
    } else {
        "  br label %copy0\n".into()
    };
    let (_, attributes) = header.split_once("@f").expect("it is `@f`");
    format!(
        "{before}\ndeclare void @keep.result({ty})\ndefine {ty} @f{attributes}\nentry:\n{slots}  \
         %state = alloca i32\n  %result0 = alloca {ty}\n  %first = call i32 @first.state()\n  store i32 %first, ptr %state\n  \
         %input = call {ty} @first.input()\n  store {ty} %input, ptr %result0\n{start}{code}copy{copies}:\n{end}  \
         %last = load {ty}, ptr %result0\n  ret {ty} %last\n}}\ndeclare i32 @first.state()\ndeclare {ty} @first.input(){after}"
    )
}

fn leading_type(text: &str) -> &str {
    let end = match text {
        _ if text.starts_with('<') => text.find('>').map(|close| close + 1),
        _ if text.starts_with("ptr addrspace(") => text.find(')').map(|close| close + 1),
        _ => text.find(' '),
    };
    &text[..end.unwrap_or(text.len())]
}

/// The name of the block that a line starts, or of the value that it defines.
fn defined_by(line: &str) -> Option<&str> {
    line.strip_suffix(':').or_else(|| locals(line.split_once(" = ")?.0).next())
}

fn locals(text: &str) -> impl Iterator<Item = &str> {
    text.split('%').skip(1).map(leading_name)
}

fn leading_name(text: &str) -> &str {
    text.split(|next: char| !next.is_ascii_alphanumeric() && next != '.').next().unwrap_or(text)
}

fn renamed(line: &str, names: &HashMap<&str, String>) -> String {
    let rename = |piece: &str| match names.get(leading_name(piece)) {
        Some(new) => format!("{new}{}", &piece[leading_name(piece).len()..]),
        None => piece.into(),
    };
    line.split('%').map(rename).collect::<Vec<_>>().join("%") + "\n"
}
