//! Source locations. Of the debug information behind one, only its file, its function's name and its call sites are read.

use super::{Node, Nodes};
use crate::Result;
use rustc_hash::FxHashMap;
use wavelift_ir::source_map::{Name, Place, PlaceId};

#[derive(Clone, Copy, Default)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: Option<Node>,
    pub inlined_at: Option<Node>,
}

/// A function, which has a name, or a block within one.
#[derive(Clone, Copy, Default)]
pub struct Scope {
    pub file: Option<Name>,
    pub function: Option<Name>,
    pub parent: Option<Node>,
}

pub trait DebugNodes: Nodes {
    fn location(&mut self, node: Node) -> Result<Location>;
    fn scope(&mut self, node: Node) -> Result<Scope>;
}

/// The nodes that have been read. Each is entered before those that it names are followed, so a cycle ends.
#[derive(Default)]
pub struct Locations {
    places: FxHashMap<Node, Option<PlaceId>>,
    /// Each with the function around it.
    scopes: FxHashMap<Node, Scope>,
}

impl Locations {
    pub fn place_of(&mut self, nodes: &mut impl DebugNodes, node: Node) -> Result<Option<PlaceId>> {
        let (mut unread, mut next, mut place) = (Vec::new(), Some(node), None);
        while let Some(node) = next {
            if let Some(&known) = self.places.get(&node) {
                place = known;
                break;
            }
            self.places.insert(node, None);
            next = unread.push_mut((node, nodes.location(node)?)).1.inlined_at;
        }
        for (node, location) in unread.into_iter().rev() {
            place = self.add(nodes, location, place)?;
            self.places.insert(node, place);
        }
        Ok(place)
    }

    /// For a location that is no node.
    pub fn place(&mut self, nodes: &mut impl DebugNodes, location: Location) -> Result<Option<PlaceId>> {
        let call = location.inlined_at.map(|node| self.place_of(nodes, node)).transpose()?;
        self.add(nodes, location, call.flatten())
    }

    /// A location without a file stands for its call.
    fn add(&mut self, nodes: &mut impl DebugNodes, own: Location, call: Option<PlaceId>) -> Result<Option<PlaceId>> {
        let Scope { file: Some(file), function, .. } = self.scope(nodes, own.scope)? else { return Ok(call) };
        let place = Place { file, line: own.line, column: own.column, function, inlined_at: call };
        Ok(Some(nodes.module().source_map.places.push(place)))
    }

    fn scope(&mut self, nodes: &mut impl DebugNodes, mut next: Option<Node>) -> Result<Scope> {
        let (mut unread, mut scope) = (Vec::new(), Scope::default());
        while let Some(node) = next {
            if let Some(&known) = self.scopes.get(&node) {
                scope = known;
                break;
            }
            self.scopes.insert(node, scope);
            let own = nodes.scope(node)?;
            next = own.parent.filter(|_| own.function.is_none());
            unread.push((node, own));
        }
        for (node, own) in unread.into_iter().rev() {
            scope = Scope { function: own.function.or(scope.function), ..own };
            self.scopes.insert(node, scope);
        }
        Ok(scope)
    }
}

/// The path of a file that the debug information names.
pub fn source_file(nodes: &mut impl Nodes, directory: &str, name: &str) -> Name {
    let is_whole = matches!(directory, "" | ".") || name.starts_with('/');
    let path = if is_whole { name } else { &format!("{}/{name}", directory.trim_end_matches('/')) };
    nodes.module().source_map.name(path)
}
