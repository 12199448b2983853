//! Numbers the alias scopes of one body, in the order in which its instructions name them.

use super::{Node, Nodes, Translator};
use crate::Result;
use rustc_hash::FxHashMap;
use wavelift_ir::Value;
use wavelift_ir::memory::Scopes;

/// The bit of all the scopes for which no other is left. No access is apart from it.
pub const FURTHER: u32 = 1 << 31;

#[derive(Default)]
pub struct ScopeBits {
    scopes: FxHashMap<Node, u32>,
    lists: FxHashMap<Node, u32>,
}

/// Those of the scopes in `list`.
pub fn bits(nodes: &mut impl Nodes, list: Node) -> Result<u32> {
    if let Some(&known) = nodes.translator().scope_bits.lists.get(&list) {
        return Ok(known);
    }
    let (members, mut bits) = (nodes.children(list)?, 0);
    let ScopeBits { scopes, lists } = &mut nodes.translator().scope_bits;
    for scope in members {
        let next = 1 << scopes.len().min(FURTHER.ilog2() as usize);
        bits |= *scopes.entry(scope).or_insert(next);
    }
    Ok(*lists.entry(list).or_insert(bits))
}

impl Translator {
    pub(super) fn change_scopes(&mut self, access: Value, change: impl FnOnce(&mut Scopes)) {
        let mut aliasing = self.body.aliasing(access);
        change(&mut aliasing.scopes);
        self.body.set_aliasing(access, aliasing);
    }
}
