target triple = "amdgcn-amd-amdhsa"

define internal void @barrier() alwaysinline {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  ret void
}

define amdgpu_kernel void @inlined(ptr addrspace(1) %values, float %factor) !dbg !3 {
  %index = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !6
  %address = getelementptr float, ptr addrspace(1) %values, i32 %index, !dbg !6
  %first = load float, ptr addrspace(1) %address, !dbg !6
  %sum = fadd float %first, %first, !dbg !7
  %product = fmul float %first, %factor, !dbg !9
  call void @barrier(), !dbg !10
  store float %sum, ptr addrspace(1) %values, !dbg !11
  %later = getelementptr float, ptr addrspace(1) %values, i32 64, !dbg !12
  store float %product, ptr addrspace(1) %later, !dbg !12
  ret void, !dbg !12
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "inlined.cl", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "inlined", file: !1, line: 3, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = distinct !DISubprogram(name: "twice", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DILocation(line: 4, scope: !3)
!7 = !DILocation(line: 1, scope: !5, inlinedAt: !8)
!8 = distinct !DILocation(line: 5, scope: !3)
!9 = !DILocation(line: 6, scope: !3)
!10 = !DILocation(line: 7, scope: !3)
!11 = !DILocation(line: 8, scope: !3)
!12 = !DILocation(line: 9, scope: !3)
