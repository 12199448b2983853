//! C, C++, HIP and OpenCL C, from their syntax alone. One walk over the tree keeps the scopes of arguments and locals,
//! and leaves every other name with what the index needs to look it up.

mod dialect;
mod names;
mod syntax;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Parser};

use crate::gather::Format;
use crate::model::{File, Number, Occurrence};
use dialect::LEXICON;
use syntax::Step;

/// What may be parsed wrongly, in percent of a file, before it counts as another language.
const MOST_UNPARSED: usize = 90;

/// A function, a class, a namespace or a block.
struct Scope<'a> {
    node: Node<'a>,
    /// How many locals there were before it.
    locals: usize,
    function: Option<Number>,
    owners: Arc<[Box<str>]>,
    /// Whether the first of the owners is a class.
    is_in_class: bool,
    /// Whether names that are declared here are local.
    is_local: bool,
}

struct Reader<'a> {
    text: &'a str,
    found: Vec<Occurrence>,
    scopes: Vec<Scope<'a>>,
    /// For each name, the locals that have it, the innermost last, each with the name of its type.
    locals: FxHashMap<&'a str, Vec<(Number, Option<&'a str>)>>,
    declared: Vec<&'a str>,
    /// The function whose prototype was read last.
    prototype: Option<Number>,
}

/// Tells whether the text was in the language at all.
pub fn read(file: &mut File, format: Format) -> bool {
    let (plain, hidden) = dialect::translate(&file.text, format);
    let (mut parser, language) =
        (Parser::new(), if format == Format::Cpp { tree_sitter_cpp::LANGUAGE } else { tree_sitter_c::LANGUAGE });
    parser.set_language(&language.into()).expect("the grammar suits the library");
    let Some(tree) = parser.parse(&plain, None) else { return false };
    let root = tree.root_node();
    let scope =
        Scope { node: root, locals: 0, function: None, owners: Arc::new([]), is_in_class: false, is_local: false };
    let (found, locals, declared, prototype) = Default::default();
    let mut reader = Reader { text: &file.text, found, scopes: vec![scope], locals, declared, prototype };
    let mut hidden = hidden.into_iter().peekable();

    let (mut cursor, mut path) = (tree.walk(), Vec::new());
    loop {
        let node = cursor.node();
        while let Some(span) = hidden.next_if(|span| span.start < node.start_byte()) {
            reader.refer_to_bare(span);
        }
        path.push(Step { node, field: cursor.field_name().unwrap_or("") });
        if reader.enter(&path) && cursor.goto_first_child() {
            continue;
        }
        while let Some(left) = path.pop() {
            reader.leave(left.node);
            if cursor.goto_next_sibling() {
                break;
            }
            cursor.goto_parent();
        }
        if path.is_empty() {
            break;
        }
    }
    let unparsed: usize = root.children(&mut root.walk()).filter(Node::is_error).map(|it| it.byte_range().len()).sum();
    let has_entities = reader.found.iter().any(|it| it.entity().is_some());
    let is_foreign = (root.is_error() || 100 * unparsed > MOST_UNPARSED * file.text.len()) && !has_entities;
    file.occurrences = reader.found;
    !is_foreign
}

impl<'a> Reader<'a> {
    fn scope(&self) -> &Scope<'a> {
        &self.scopes[self.scopes.len() - 1]
    }

    /// Tells whether the node's children are to be visited.
    fn enter(&mut self, path: &[Step<'a>]) -> bool {
        let Step { node, field } = path[path.len() - 1];
        match node.kind() {
            "identifier"
            | "field_identifier"
            | "type_identifier"
            | "namespace_identifier"
            | "statement_identifier"
            | "destructor_name"
            | "operator_name"
                if !node.byte_range().is_empty() =>
            {
                self.name(path);
                return false;
            }
            // The grammar takes `size_t` and its kin for keywords, and leaves the body of a macro as it is.
            "primitive_type" if self.text[node.byte_range()].ends_with("_t") => self.name(path),
            "preproc_arg" => {
                let (start, body) = (node.start_byte(), &self.text[node.byte_range()]);
                let names = LEXICON.tokens(body).filter(|token| LEXICON.is_name(&body[token.clone()]));
                names.for_each(|token| self.refer_to_bare(start + token.start..start + token.end));
            }
            "compound_statement" | "lambda_expression" | "preproc_function_def" => self.open(node).is_local = true,
            "function_definition"
            | "template_declaration"
            | "for_statement"
            | "for_range_loop"
            | "if_statement"
            | "while_statement"
            | "switch_statement"
            | "catch_clause" => _ = self.open(node),
            "field_declaration_list" | "declaration_list" | "enumerator_list" if field == "body" => {
                self.open_body(path)
            }
            _ => {}
        }
        true
    }

    fn open(&mut self, node: Node<'a>) -> &mut Scope<'a> {
        let scope = Scope { node, locals: self.declared.len(), owners: self.scope().owners.clone(), ..*self.scope() };
        self.scopes.push_mut(scope)
    }

    /// That of a class, a namespace or an enumeration. A struct without a name goes by that of its `typedef`.
    fn open_body(&mut self, path: &[Step<'a>]) {
        let [.., around, holder, body] = *path else { return };
        let is_plain_enumeration = holder.node.kind() == "enum_specifier"
            && !syntax::has_child(holder.node, |it| matches!(it.kind(), "class" | "struct"));
        let alias =
            || around.node.child_by_field_name("declarator").filter(|_| around.node.kind() == "type_definition");
        let name =
            holder.node.child_by_field_name("name").or_else(alias).and_then(|name| syntax::plain_name(name, self.text));
        let is_class = body.node.kind() == "field_declaration_list";
        if !is_plain_enumeration && (name.is_some() || is_class) {
            let scope = self.open(body.node);
            scope.owners = name.map(Box::from).into_iter().chain(scope.owners.iter().cloned()).collect();
            (scope.is_in_class, scope.is_local) = (is_class, false);
        }
    }

    fn leave(&mut self, node: Node<'a>) {
        let is_root = self.scopes.len() == 1;
        if let Some(scope) = self.scopes.pop_if(|scope| scope.node == node && !is_root) {
            for name in self.declared.drain(scope.locals..) {
                self.locals.entry(name).or_default().pop();
            }
        }
    }

    fn word(&self, span: &Range<usize>) -> &'a str {
        self.text.get(span.clone()).unwrap_or_default()
    }
}
