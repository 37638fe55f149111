//! A function's saturated e-graph, for other tools.

use serde_json::{Map, Value, json};

use crate::egraph::GraphNode;

/// The indices of each class's nodes, by the number of the class. A number that is not in use has none.
fn classes(graph: &[GraphNode]) -> Vec<Vec<usize>> {
    let mut classes = vec![Vec::new(); graph.iter().map(|node| node.class + 1).max().unwrap_or(0)];
    for (index, node) in graph.iter().enumerate() {
        classes[node.class].push(index);
    }
    classes
}

fn holds_root(graph: &[GraphNode], members: &[usize]) -> bool {
    members.iter().any(|&index| graph[index].root)
}

/// For Graphviz. A box is a class, a filled node is chosen, and a solid box holds a root.
pub fn dot(graph: &[GraphNode]) -> String {
    let classes = classes(graph);
    let mut lines = vec![
        "digraph egraph {".to_owned(),
        "  compound=true".to_owned(),
        "  node [shape=box, style=rounded, fontname=monospace, color=gray50]".to_owned(),
    ];
    for (class, members) in classes.iter().enumerate().filter(|(_, members)| !members.is_empty()) {
        lines.push(format!("  subgraph cluster_{class} {{"));
        lines.push(format!("    style={}", if holds_root(graph, members) { "bold" } else { "dotted" }));
        for &index in members {
            let mark = if graph[index].chosen {
                ", style=\"rounded,filled\", fillcolor=gold, color=black"
            } else {
                ""
            };
            lines.push(format!("    n{index} [label=\"{}\"{mark}]", escape(&graph[index].label)));
        }
        lines.push("  }".to_owned());
    }
    for (index, node) in graph.iter().enumerate() {
        for (position, &class) in node.operands.iter().enumerate() {
            // An edge can point at a cluster only from outside, and only by way of one of its nodes.
            let head = if class == node.class { String::new() } else { format!(", lhead=cluster_{class}") };
            let label =
                if node.operands.len() > 1 { format!(", taillabel={position}") } else { String::new() };
            let colour = if node.chosen { "black" } else { "gray70" };
            lines.push(format!(
                "  n{index} -> n{} [color={colour}, fontsize=9{head}{label}]",
                classes[class][0]
            ));
        }
    }
    lines.join("\n") + "\n}\n"
}

/// Within quotes, Graphviz reads backslash escapes and HTML entities.
fn escape(label: &str) -> String {
    label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// In the format of extraction-gym, where an operand is any node of its class.
pub fn gym_json(graph: &[GraphNode]) -> Value {
    let classes = classes(graph);
    let mut nodes = Map::new();
    for (index, node) in graph.iter().enumerate() {
        let children: Vec<_> = node.operands.iter().map(|&class| format!("n{}", classes[class][0])).collect();
        let eclass = format!("c{}", node.class);
        let entry = json!({ "op": node.label, "children": children, "eclass": eclass, "cost": node.cost });
        nodes.insert(format!("n{index}"), entry);
    }
    let roots = (0..classes.len()).filter(|&class| holds_root(graph, &classes[class]));
    let roots: Vec<_> = roots.map(|class| format!("c{class}")).collect();
    json!({ "nodes": nodes, "root_eclasses": roots })
}
