// Stands in for the passes over machine code until their modules are declared.
#[path = "finish/code.rs"]
pub mod finish;
pub mod allocate {
    pub struct Usage {
        pub spilled_sgprs: u32,
        pub spilled_vgprs: u32,
        pub frame_size: u32,
    }
}
pub mod select {
    pub struct Subject<'a> {
        pub module: &'a wavelift_ir::Module,
        pub function: &'a wavelift_ir::Function,
        pub body: &'a wavelift_ir::Body,
        pub facts: &'a wavelift_lower::Facts,
        pub abi: &'a crate::abi::Abi,
        pub needs: &'a crate::abi::Needs,
        pub target: &'a wavelift_isa::Target,
    }
}
pub mod pipeline {
    #[derive(Default)]
    pub struct Pipeline;
    impl Pipeline {
        pub fn run(
            &mut self,
            subject: crate::select::Subject,
            _: &mut wavelift_ir::Watch,
        ) -> Result<(crate::finish::Finished, crate::allocate::Usage), wavelift_ir::Error> {
            Err(wavelift_ir::Error::new(subject.function.origin, "instruction selection is not connected"))
        }
    }
}
