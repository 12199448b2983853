//! Who calls whom, with the functions that call each other in a circle gathered into groups.

use wavelift_ir::{EntityRef, FunctionId, SecondaryMap};

#[derive(Default)]
pub struct CallGraph {
    /// The functions that each one calls by name.
    pub callees: SecondaryMap<FunctionId, Vec<FunctionId>>,
    /// Whether it calls through a pointer, or calls something that another object may define.
    pub calls_unknown: SecondaryMap<FunctionId, bool>,
}

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

impl CallGraph {
    /// The strongly connected groups of `count` functions, each after all that it calls, by Tarjan's method.
    pub fn groups(&self, count: usize) -> Vec<Vec<FunctionId>> {
        // A function's height on the stack of open ones, lowered to that of any open function that it reaches.
        let mut low = vec![UNSEEN; count];
        let (mut groups, mut open, mut path) = (Vec::new(), Vec::new(), Vec::new());
        for root in (0..count).map(FunctionId::new) {
            let mut entering = (low[root.index()] == UNSEEN).then_some(root);
            loop {
                if let Some(function) = entering.take() {
                    open.push(function);
                    low[function.index()] = open.len() as u32;
                    path.push((function, open.len(), 0));
                }
                let Some((function, height, tried)) = path.last_mut() else { break };
                match self.callees[*function].get(*tried) {
                    Some(&callee) if low[callee.index()] == UNSEEN => entering = Some(callee),
                    Some(&callee) => {
                        low[function.index()] = low[function.index()].min(low[callee.index()]);
                        *tried += 1;
                    }
                    None => {
                        if low[function.index()] as usize == *height {
                            let group = open.split_off(*height - 1);
                            group.iter().for_each(|member| low[member.index()] = DONE);
                            groups.push(group);
                        }
                        path.pop();
                    }
                }
            }
        }
        groups
    }

    pub fn is_recursive(&self, group: &[FunctionId]) -> bool {
        group.len() > 1 || self.callees[group[0]].contains(&group[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn circles_are_groups_and_callees_come_first() {
        let mut graph = CallGraph::default();
        for (caller, callee) in [(0, 1), (1, 2), (2, 1), (2, 3), (3, 3), (4, 2)] {
            graph.callees[FunctionId::new(caller)].push(FunctionId::new(callee));
        }
        let describe =
            |group: &Vec<FunctionId>| (group.iter().map(|id| id.index()).collect(), graph.is_recursive(group));
        let groups: Vec<(Vec<_>, _)> = graph.groups(5).iter().map(describe).collect();
        assert_eq!(groups, [(vec![3], true), (vec![1, 2], true), (vec![0], false), (vec![4], false)]);
    }
}
