target triple = "amdgcn-amd-amdhsa"

@unused = addrspace(1) global i32 0

define amdgpu_kernel void @scale(ptr addrspace(1) %values, float %factor) !dbg !3 {
entry:
  %index = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !5
  %address = getelementptr float, ptr addrspace(1) %values, i32 %index, !dbg !6
  %old = load float, ptr addrspace(1) %address, !dbg !6
  %"</script>" = fcmp ogt float %old, 0.0, !dbg !7
  br i1 %"</script>", label %positive, label %done, !dbg !7

positive:
  %new = fmul float %old, %factor, !dbg !8
  store float %new, ptr addrspace(1) %address, !dbg !8
  br label %done, !dbg !8

done:
  ret void, !dbg !9
}

; <img src=x onerror="document.title = 'broken'"> <!-- <script>
declare i32 @llvm.amdgcn.workitem.id.x()

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "scale.cl", directory: "/elsewhere")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "scale", file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILocation(line: 3, scope: !3)
!7 = !DILocation(line: 4, scope: !3)
!8 = !DILocation(line: 5, scope: !3)
!9 = !DILocation(line: 6, scope: !3)
