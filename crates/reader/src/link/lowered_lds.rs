//! LLVM lays out LDS for the kernels of one module. A function that counts on that layout, by a fixed address or by a
//! row in a table, would find other data there under a kernel of another module. So such a link is refused.

use super::part::Part;
use super::reach::{Node, Reached};
use crate::Result;
use rustc_hash::FxHashSet;
use wavelift_ir::{Callee, Function, Symbol};

pub fn check(parts: &[Part], reached: &Reached) -> Result<()> {
    let is_laid_out = |&(index, symbol): &Node| {
        let Symbol::Global(id) = symbol else { return false };
        let variable = &parts[index].module().globals[id];
        variable.fixed_address.is_some() && variable.name.starts_with("llvm.")
    };
    if parts.len() == 1 || !reached.live.keys().any(is_laid_out) {
        return Ok(());
    }
    let function = |(index, symbol): Node| match symbol {
        Symbol::Function(id) => Some(&parts[index].module().functions[id]),
        Symbol::Global(_) => None,
    };
    let all = parts.iter().zip(0..).flat_map(|(part, index)| part.symbols().map(move |symbol| (index, symbol)));
    let live: Vec<Node> = all.filter(|node| reached.live.contains_key(node)).collect();
    let calls_pointer = |function: &Function| {
        function.body.iter().flat_map(|body| body.calls.values()).any(|call| matches!(call.callee, Callee::Indirect))
    };
    let mut blind_callers: Vec<_> =
        live.iter().filter(|&&node| function(node).is_some_and(calls_pointer)).map(|node| node.0).collect();
    blind_callers.dedup();

    // Each entry has the part from which it can be reached, and the first symbol of another part on the way.
    let mut work: Vec<(usize, Node, Node)> = Vec::new();
    for &node in &live {
        let named = reached.live[&node].named.iter().filter(|target| target.0 != node.0);
        work.extend(named.map(|&target| (node.0, target, target)));
        let caller = blind_callers.iter().find(|&&caller| caller != node.0 && function(node).is_some());
        work.extend(caller.map(|&caller| (caller, node, node)));
    }
    let mut seen = FxHashSet::default();
    while let Some((from, first @ (index, symbol), node)) = work.pop() {
        if is_laid_out(&node) {
            let (part, other) = (&parts[index], parts[from].file.name);
            let name = part.module().name(symbol);
            let message = format!(
                "`@{name}` counts on LDS as LLVM has laid it out for one module, but {other} may reach it; \
                 link the modules before that pass"
            );
            return part.fail(part.origin(symbol), message);
        }
        if !function(node).is_some_and(Function::is_entry_point) && seen.insert(node) {
            work.extend(reached.live[&node].named.iter().map(|&next| (from, first, next)));
        }
    }
    Ok(())
}
