//! Sends the lanes that an entry point kills to its end, so that they run none of the code that follows.

use wavelift_ir::{Body, Edge, Exit, Intrinsic, Op, Signature, Terminator, Type};

#[cold]
pub fn return_killed_lanes(body: &mut Body, signature: &Signature) {
    for block in body.blocks.keys() {
        // From the end, so that the instructions yet to be looked at stay in this block.
        for at in (0..body.blocks[block].insts.len()).rev() {
            let kill = body.blocks[block].insts[at];
            let Some([survives]) = body.operands_of(kill, Op::Intrinsic(Intrinsic::Kill)) else { continue };
            let (rest, end, origin) = (body.add_block(), body.add_block(), body[kill].origin);
            let branch = Terminator::branch(survives, Edge::new(rest, &[]), Edge::new(end, &[]), origin);
            body.blocks[rest].insts = body.blocks[block].insts.split_off(at + 1);
            body.blocks[rest].terminator = std::mem::replace(&mut body.blocks[block].terminator, branch);
            let result = (signature.result != Type::VOID).then(|| body.intern(Op::Undefined, signature.result));
            body.blocks[end].terminator = Terminator { exit: Exit::Return(result), origin, ..Terminator::default() };
        }
    }
}
