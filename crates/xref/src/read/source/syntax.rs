//! What the syntax tree says about the place of a name.

use tree_sitter::Node;

use super::dialect::LEXICON;
use crate::model::Parameters;

/// A node, with the field of its parent that it fills.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub node: Node<'a>,
    pub field: &'a str,
}

/// Where a name stands once the pointers, brackets, scopes and template arguments around it are left behind.
pub struct Place<'a> {
    pub holder: Node<'a>,
    pub field: &'a str,
    /// The nodes around the holder, the outermost first.
    pub around: &'a [Step<'a>],
    pub qualifier: Option<&'a str>,
    /// The declarator that makes it a function.
    pub function: Option<Node<'a>>,
    pub has_initialiser: bool,
}

impl<'a> Place<'a> {
    /// `path` leads from the root to the name.
    pub fn of(path: &'a [Step<'a>], text: &'a str) -> Place<'a> {
        let (mut qualifier, mut innermost, mut has_initialiser, mut at) = (None, None, false, path.len() - 1);
        while at > 1 {
            let parent = path[at - 1].node;
            match (parent.kind(), path[at].field) {
                ("qualified_identifier", "name") => {
                    qualifier = qualifier.or(Some(
                        parent.child_by_field_name("scope").and_then(|it| plain_name(it, text)).unwrap_or(""),
                    ));
                }
                ("template_function" | "template_type" | "template_method", "name") => {}
                ("parenthesized_declarator" | "attributed_declarator" | "nested_namespace_specifier", _) => {}
                ("init_declarator", "declarator") => has_initialiser = true,
                ("function_declarator" | "pointer_declarator" | "array_declarator", "declarator")
                | ("reference_declarator" | "structured_binding_declarator" | "variadic_declarator", _) => {
                    innermost = innermost.or(Some(parent));
                }
                _ => break,
            }
            at -= 1;
        }
        let function = innermost.filter(|declarator| declarator.kind() == "function_declarator");
        Place {
            holder: path[at - 1].node,
            field: path[at].field,
            around: &path[..at - 1],
            qualifier,
            function,
            has_initialiser,
        }
    }

    /// The kind of the node so many levels around the holder.
    pub fn outer_kind(&self, levels: usize) -> &'a str {
        self.around.len().checked_sub(levels).map_or("", |at| self.around[at].node.kind())
    }

    /// Whether the declaration has a word such as `static`.
    pub fn says(&self, word: &str, text: &str) -> bool {
        has_child(self.holder, |child| &text[child.byte_range()] == word)
    }

    pub fn declared_type(&self, text: &'a str) -> Option<&'a str> {
        plain_name(self.holder.child_by_field_name("type")?, text)
    }

    /// How many arguments follow, if the name is called.
    pub fn arguments(&self) -> Option<usize> {
        let call = if self.holder.kind() == "field_expression" { self.around.last()?.node } else { self.holder };
        let callee = call.child_by_field_name("function").filter(|_| call.kind() == "call_expression")?;
        let list =
            call.child_by_field_name("arguments").filter(|_| self.field == "function" || callee == self.holder)?;
        Some(list.named_children(&mut list.walk()).filter(|child| child.kind() != "comment").count())
    }
}

pub fn has_child(node: Node, is_wanted: impl Fn(Node) -> bool) -> bool {
    node.children(&mut node.walk()).any(is_wanted)
}

/// The name of a type or a scope, without its own scope and template arguments.
pub fn plain_name<'a>(node: Node, text: &'a str) -> Option<&'a str> {
    let innermost = std::iter::successors(Some(node), |node| node.child_by_field_name("name")).last()?;
    innermost.kind().ends_with("identifier").then(|| &text[innermost.byte_range()])
}

pub fn bases(class: Node, text: &str) -> Vec<Box<str>> {
    let clause = class.children(&mut class.walk()).find(|child| child.kind() == "base_class_clause");
    let names = |clause: Node| {
        clause.children(&mut clause.walk()).filter_map(|base| plain_name(base, text)).map(Box::from).collect()
    };
    clause.map_or_else(Vec::new, names)
}

pub fn parameters(declarator: Node, text: &str) -> Option<Parameters> {
    let list = declarator.child_by_field_name("parameters")?;
    let mut found = Parameters { required: 0, most: 0, types: String::new() };
    for parameter in list.children(&mut list.walk()).filter(|it| &text[it.byte_range()] != "void") {
        match parameter.kind() {
            "parameter_declaration" => {
                (found.required, found.most) = (found.required + 1, found.most.saturating_add(1))
            }
            "optional_parameter_declaration" => found.most = found.most.saturating_add(1),
            "..." | "variadic_parameter" | "variadic_parameter_declaration" => found.most = usize::MAX,
            _ => continue,
        }
        let declarator = parameter.child_by_field_name("declarator").map_or("", |it| &text[it.byte_range()]);
        found.types.extend(
            parameter.child_by_field_name("type").into_iter().flat_map(|it| text[it.byte_range()].split_whitespace()),
        );
        found.types.extend(
            LEXICON.tokens(declarator).map(|token| &declarator[token]).filter(|token| matches!(*token, "*" | "&")),
        );
        found.types.push(',');
    }
    Some(found)
}
