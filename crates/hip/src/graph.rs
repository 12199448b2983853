//! Graphs. Instantiating one puts the work of its nodes in an order that their edges allow.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_uint;
use std::sync::Arc;

use crate::device::Ordinal;
use crate::error::{Code, Result};
use crate::ffi::{Address, In, Out};
use crate::handle::{Handle, Table};
use crate::launch::{Arguments, Dim3, Dispatch, Shape};
use crate::memory::transfer::{self, Copy3d, Direction, Extent, PitchedPointer};
use crate::module;
use crate::stream::Stream;
use crate::work::{HostFunction, Work};

#[derive(Clone)]
struct Node {
    graph: Handle,
    dependencies: Vec<Handle>,
    work: Work,
}

/// The nodes of an instantiated graph with their work, in order.
type Schedule = Vec<(Handle, Work)>;

/// The nodes of each graph.
static GRAPHS: Table<Vec<Handle>> = Table::new(Code::InvalidValue);
static NODES: Table<Node> = Table::new(Code::InvalidValue);
static EXECUTABLES: Table<Schedule> = Table::new(Code::InvalidValue);

pub fn create() -> Handle {
    GRAPHS.add(Vec::new())
}

fn check_members(graph: Handle, nodes: &[Handle]) -> Result {
    nodes.iter().try_for_each(|&node| Code::InvalidValue.unless(NODES.with(node, |node| node.graph == graph)?))
}

pub fn add_node(graph: Handle, dependencies: &[Handle], work: Work) -> Result<Handle> {
    check_members(graph, dependencies)?;
    GRAPHS.with(graph, |nodes| {
        let node = NODES.add(Node { graph, dependencies: dependencies.into(), work });
        nodes.push(node);
        node
    })
}

fn add(node: Out<Handle>, graph: Handle, dependencies: In<Handle>, count: usize, work: Work) -> Result {
    node.set_with(|| add_node(graph, dependencies.slice(count)?, work))
}

/// Of the nodes that are ready, the oldest goes first. So a captured graph runs in the order of its capture.
fn schedule(graph: Handle) -> Result<Schedule> {
    let mut waiting = BTreeMap::new();
    let mut dependents = BTreeMap::<Handle, Vec<Handle>>::new();
    for node in GRAPHS.get(graph)? {
        let dependencies = NODES.get(node)?.dependencies;
        waiting.insert(node, dependencies.len());
        dependencies.into_iter().for_each(|dependency| dependents.entry(dependency).or_default().push(node));
    }
    let mut ready: BTreeSet<_> = waiting.iter().filter(|(_, count)| **count == 0).map(|(&node, _)| node).collect();
    let mut order = Vec::new();
    while let Some(node) = ready.pop_first() {
        order.push((node, NODES.get(node)?.work));
        for dependent in dependents.remove(&node).unwrap_or_default() {
            if *waiting.entry(dependent).and_modify(|count| *count -= 1).or_default() == 0 {
                ready.insert(dependent);
            }
        }
    }
    if order.len() == waiting.len() { Ok(order) } else { Err(Code::InvalidValue.because("the graph has a cycle")) }
}

fn as_one(schedule: &Schedule) -> Work {
    Work::Graph(schedule.iter().map(|(_, work)| work.clone()).collect())
}

/// Gives the count if there is no array, and otherwise as many nodes as it has room for.
fn list(nodes: &[Handle], array: Out<Handle>, count: Out<usize>) -> Result {
    if array.is_null() {
        return count.set(nodes.len());
    }
    let given = nodes.len().min(count.get()?);
    array.set_all(&nodes[..given]).and(count.set(given))
}

fn replace(old: &mut Work, new: Work) -> Result {
    Code::InvalidValue.unless(old.node_type() == new.node_type()).map(|()| *old = new)
}

/// `hipKernelNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct KernelNode<Extra, Each> {
    block: Dim3,
    extra: Extra,
    function: Address,
    grid: Dim3,
    each: Each,
    dynamic_lds: c_uint,
}

type GivenKernelNode = In<KernelNode<In<In<u8>>, In<In<u8>>>>;

fn kernel_work(parameters: GivenKernelNode) -> Result<Work> {
    let KernelNode { block, extra, function, grid, each, dynamic_lds } = parameters.get()?;
    let (shape, kernel) =
        (Shape::new(grid, block, dynamic_lds.into()), module::function(function, Ordinal::current())?);
    Ok(Work::Kernel(Arc::new(Dispatch::new(function, kernel, shape, Arguments::either(each, extra)?)?)))
}

/// `hipMemsetParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct MemsetNode {
    to: Address,
    element_bytes: c_uint,
    height: u64,
    pitch: u64,
    value: u32,
    width: u64,
}

impl MemsetNode {
    fn work(self) -> Result<Work> {
        Code::InvalidValue.unless([1, 2, 4].contains(&self.element_bytes))?;
        let width = self.width.saturating_mul(self.element_bytes.into());
        let to = PitchedPointer::rows(self.to, if self.height == 1 { width } else { self.pitch });
        let pattern = &self.value.to_le_bytes()[..self.element_bytes as usize];
        Ok(transfer::fill_rows(to, pattern, Extent::rows(width, self.height)))
    }
}

/// `hipHostNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
struct HostNode(Option<HostFunction>, Address);

/// Declares the calls that add a kind of node, change it, and change it in an instantiated graph.
macro_rules! nodes {
    ($([$add:ident, $set:ident, $update:ident] ($($parameters:tt)*) $work:block)*) => {$(
        entry_points!(
            fn $add(node: Out<Handle>, graph: Handle, dependencies: In<Handle>, count: usize, $($parameters)*) {
                add(node, graph, dependencies, count, $work)
            }

            fn $set(node: Handle, $($parameters)*) {
                let work = $work;
                NODES.with(node, |node| replace(&mut node.work, work))?
            }

            fn $update(executable: Handle, node: Handle, $($parameters)*) {
                let work = $work;
                EXECUTABLES.with(executable, |schedule| {
                    replace(&mut schedule.iter_mut().find(|step| step.0 == node).ok_or(Code::InvalidValue)?.1, work)
                })?
            }
        );
    )*};
}

nodes! {
    [hipGraphAddKernelNode, hipGraphKernelNodeSetParams, hipGraphExecKernelNodeSetParams]
    (parameters: GivenKernelNode) { kernel_work(parameters)? }

    [hipGraphAddMemcpyNode, hipGraphMemcpyNodeSetParams, hipGraphExecMemcpyNodeSetParams]
    (parameters: In<Copy3d>) { parameters.get()?.work()? }

    [hipGraphAddMemcpyNode1D, hipGraphMemcpyNodeSetParams1D, hipGraphExecMemcpyNodeSetParams1D]
    (to: Address, from: Address, bytes: u64, direction: Direction) { transfer::copy(to, from, bytes, direction) }

    [hipGraphAddMemsetNode, hipGraphMemsetNodeSetParams, hipGraphExecMemsetNodeSetParams]
    (parameters: In<MemsetNode>) { parameters.get()?.work()? }

    [hipGraphAddHostNode, hipGraphHostNodeSetParams, hipGraphExecHostNodeSetParams]
    (parameters: In<HostNode>) {
        let HostNode(function, argument) = parameters.get()?;
        Work::Host(function.ok_or(Code::InvalidValue)?, argument)
    }

    [hipGraphAddEventRecordNode, hipGraphEventRecordNodeSetEvent, hipGraphExecEventRecordNodeSetEvent]
    (event: Handle) { Work::EventRecord(event) }
}

entry_points!(
    fn hipGraphCreate(graph: Out<Handle>, _flags: c_uint) {
        graph.set_with(|| Ok(create()))
    }

    fn hipGraphDestroy(graph: Handle) {
        GRAPHS.remove(graph)?.into_iter().try_for_each(|node| NODES.remove(node).map(drop))
    }

    fn hipGraphAddEmptyNode(node: Out<Handle>, graph: Handle, dependencies: In<Handle>, count: usize) {
        add(node, graph, dependencies, count, Work::Empty)
    }

    fn hipGraphAddChildGraphNode(node: Out<Handle>, graph: Handle, after: In<Handle>, count: usize, child: Handle) {
        add(node, graph, after, count, as_one(&schedule(child)?))
    }

    fn hipGraphAddDependencies(graph: Handle, from: In<Handle>, to: In<Handle>, count: usize) {
        let (from, to) = (from.slice(count)?, to.slice(count)?);
        check_members(graph, from).and(check_members(graph, to))?;
        from.iter().zip(to).try_for_each(|(&from, &to)| NODES.with(to, |node| node.dependencies.push(from)))
    }

    fn hipGraphGetNodes(graph: Handle, nodes: Out<Handle>, count: Out<usize>) {
        list(&GRAPHS.get(graph)?, nodes, count)
    }

    fn hipGraphGetRootNodes(graph: Handle, nodes: Out<Handle>, count: Out<usize>) {
        let mut roots = GRAPHS.get(graph)?;
        roots.retain(|&node| NODES.with(node, |node| node.dependencies.is_empty()).unwrap_or(false));
        list(&roots, nodes, count)
    }

    fn hipGraphNodeGetDependencies(node: Handle, nodes: Out<Handle>, count: Out<usize>) {
        list(&NODES.get(node)?.dependencies, nodes, count)
    }

    fn hipGraphNodeGetType(node: Handle, node_type: Out<u32>) {
        node_type.set(NODES.get(node)?.work.node_type())
    }

    /// The arguments that it points to are the node's own.
    fn hipGraphKernelNodeGetParams(node: Handle, parameters: Out<KernelNode<Address, *const Address>>) {
        let Work::Kernel(dispatch) = NODES.get(node)?.work else { return Err(Code::InvalidValue.into()) };
        let Shape { grid, block, dynamic_lds, .. } = dispatch.shape;
        let (function, each) = (dispatch.named_by, dispatch.argument_addresses().as_ptr());
        parameters.set(KernelNode { block, extra: 0, function, grid, each, dynamic_lds: dynamic_lds as c_uint })
    }

    /// What follows the graph is a place for a log, or flags that concern memory nodes.
    #[also(hipGraphInstantiateWithFlags)]
    fn hipGraphInstantiate(executable: Out<Handle>, graph: Handle) {
        executable.set_with(|| Ok(EXECUTABLES.add(schedule(graph)?)))
    }

    fn hipGraphExecUpdate(executable: Handle, graph: Handle, culprit: Out<Handle>, result: Out<c_uint>) {
        const TOPOLOGY_CHANGED: c_uint = 2;
        const NODE_TYPE_CHANGED: c_uint = 3;
        let new = schedule(graph)?;
        EXECUTABLES.with(executable, |old| {
            let changed = old.iter().zip(&new).find(|(old, new)| old.1.node_type() != new.1.node_type());
            let (node, verdict) = match changed {
                _ if old.len() != new.len() => (Handle::NULL, TOPOLOGY_CHANGED),
                Some((_, new)) => (new.0, NODE_TYPE_CHANGED),
                None => (Handle::NULL, 0),
            };
            culprit.offer(node);
            result.offer(verdict);
            Code::GraphExecUpdateFailure.unless(verdict == 0)?;
            old.iter_mut().zip(new).for_each(|(old, new)| old.1 = new.1);
            Ok(())
        })?
    }

    fn hipGraphUpload(executable: Handle, stream: Stream) {
        stream.device().and(EXECUTABLES.with(executable, |_| ()))
    }

    #[also(hipGraphLaunch_spt)]
    fn hipGraphLaunch(executable: Handle, stream: Stream) {
        stream.submit(EXECUTABLES.with(executable, |schedule| as_one(schedule))?)
    }

    fn hipGraphExecDestroy(executable: Handle) {
        EXECUTABLES.remove(executable).map(drop)
    }
);
