//! The entry points of HIP 6.3 and 7.1 that this runtime lacks. They exist so that a program which only mentions one still
//! starts. A call fails with the name. For a name that is not here either, the dynamic linker ends the program and names it.

use crate::error::Error;

macro_rules! missing {
    ($($name:ident)*) => {
        entry_points!($(fn $name() { Err(Error::Unsupported("")) })*);
    };
}

missing! {
    // Textures, surfaces and arrays.
    hipArray3DCreate hipArray3DGetDescriptor hipArrayCreate hipArrayDestroy hipArrayGetDescriptor hipArrayGetInfo
    hipBindTexture hipBindTexture2D hipBindTextureToArray hipBindTextureToMipmappedArray hipCreateSurfaceObject
    hipCreateTextureObject hipDestroySurfaceObject hipDestroyTextureObject hipDeviceGetTexture1DLinearMaxWidth
    hipExternalMemoryGetMappedMipmappedArray hipFreeArray hipFreeMipmappedArray hipGetChannelDesc
    hipGetMipmappedArrayLevel hipGetTextureAlignmentOffset hipGetTextureObjectResourceDesc
    hipGetTextureObjectResourceViewDesc hipGetTextureObjectTextureDesc hipGetTextureReference
    hipGraphicsSubResourceGetMappedArray hipMalloc3DArray hipMallocArray hipMallocMipmappedArray hipMemMapArrayAsync
    hipMemcpy2DArrayToArray hipMemcpy2DFromArray hipMemcpy2DFromArrayAsync hipMemcpy2DFromArrayAsync_spt
    hipMemcpy2DFromArray_spt hipMemcpy2DToArray hipMemcpy2DToArrayAsync hipMemcpy2DToArrayAsync_spt
    hipMemcpy2DToArray_spt hipMemcpyAtoA hipMemcpyAtoD hipMemcpyAtoH hipMemcpyAtoHAsync hipMemcpyDtoA hipMemcpyFromArray
    hipMemcpyFromArray_spt hipMemcpyHtoA hipMemcpyHtoAAsync hipMemcpyToArray hipMipmappedArrayCreate
    hipMipmappedArrayDestroy hipMipmappedArrayGetLevel hipModuleGetTexRef hipTexObjectCreate hipTexObjectDestroy
    hipTexObjectGetResourceDesc hipTexObjectGetResourceViewDesc hipTexObjectGetTextureDesc hipTexRefGetAddress
    hipTexRefGetAddressMode hipTexRefGetArray hipTexRefGetBorderColor hipTexRefGetFilterMode hipTexRefGetFlags
    hipTexRefGetFormat hipTexRefGetMaxAnisotropy hipTexRefGetMipMappedArray hipTexRefGetMipmapFilterMode
    hipTexRefGetMipmapLevelBias hipTexRefGetMipmapLevelClamp hipTexRefSetAddress hipTexRefSetAddress2D
    hipTexRefSetAddressMode hipTexRefSetArray hipTexRefSetBorderColor hipTexRefSetFilterMode hipTexRefSetFlags
    hipTexRefSetFormat hipTexRefSetMaxAnisotropy hipTexRefSetMipmapFilterMode hipTexRefSetMipmapLevelBias
    hipTexRefSetMipmapLevelClamp hipTexRefSetMipmappedArray hipUnbindTexture
    // Other processes and graphics interfaces.
    hipDestroyExternalMemory hipDestroyExternalSemaphore hipExternalMemoryGetMappedBuffer hipGLGetDevices
    hipGraphAddExternalSemaphoresSignalNode hipGraphAddExternalSemaphoresWaitNode
    hipGraphExecExternalSemaphoresSignalNodeSetParams hipGraphExecExternalSemaphoresWaitNodeSetParams
    hipGraphExternalSemaphoresSignalNodeGetParams hipGraphExternalSemaphoresSignalNodeSetParams
    hipGraphExternalSemaphoresWaitNodeGetParams hipGraphExternalSemaphoresWaitNodeSetParams hipGraphicsGLRegisterBuffer
    hipGraphicsGLRegisterImage hipGraphicsMapResources hipGraphicsResourceGetMappedPointer hipGraphicsUnmapResources
    hipGraphicsUnregisterResource hipImportExternalMemory hipImportExternalSemaphore hipIpcCloseMemHandle
    hipIpcGetEventHandle hipIpcGetMemHandle hipIpcOpenEventHandle hipIpcOpenMemHandle hipMemExportToShareableHandle
    hipMemImportFromShareableHandle hipMemPoolExportPointer hipMemPoolExportToShareableHandle
    hipMemPoolImportFromShareableHandle hipMemPoolImportPointer hipSignalExternalSemaphoresAsync
    hipWaitExternalSemaphoresAsync
    // The rest of graphs.
    hipDeviceGetGraphMemAttribute hipDeviceGraphMemTrim hipDeviceSetGraphMemAttribute hipDrvGraphAddMemFreeNode
    hipDrvGraphAddMemcpyNode hipDrvGraphAddMemsetNode hipDrvGraphExecMemcpyNodeSetParams
    hipDrvGraphExecMemsetNodeSetParams hipDrvGraphMemcpyNodeGetParams hipDrvGraphMemcpyNodeSetParams
    hipGraphAddBatchMemOpNode hipGraphAddEventWaitNode hipGraphAddMemAllocNode hipGraphAddMemFreeNode
    hipGraphAddMemcpyNodeFromSymbol hipGraphAddMemcpyNodeToSymbol hipGraphAddNode hipGraphBatchMemOpNodeGetParams
    hipGraphBatchMemOpNodeSetParams hipGraphChildGraphNodeGetGraph hipGraphClone hipGraphDebugDotPrint
    hipGraphDestroyNode hipGraphEventRecordNodeGetEvent hipGraphEventWaitNodeGetEvent hipGraphEventWaitNodeSetEvent
    hipGraphExecBatchMemOpNodeSetParams hipGraphExecChildGraphNodeSetParams hipGraphExecEventWaitNodeSetEvent
    hipGraphExecGetFlags hipGraphExecMemcpyNodeSetParamsFromSymbol hipGraphExecMemcpyNodeSetParamsToSymbol
    hipGraphExecNodeSetParams hipGraphGetEdges hipGraphHostNodeGetParams hipGraphInstantiateWithParams
    hipGraphKernelNodeCopyAttributes hipGraphKernelNodeGetAttribute hipGraphKernelNodeSetAttribute
    hipGraphMemAllocNodeGetParams hipGraphMemFreeNodeGetParams hipGraphMemcpyNodeGetParams
    hipGraphMemcpyNodeSetParamsFromSymbol hipGraphMemcpyNodeSetParamsToSymbol hipGraphMemsetNodeGetParams
    hipGraphNodeFindInClone hipGraphNodeGetDependentNodes hipGraphNodeGetEnabled hipGraphNodeSetEnabled
    hipGraphNodeSetParams hipGraphReleaseUserObject hipGraphRemoveDependencies hipGraphRetainUserObject
    hipStreamBeginCaptureToGraph hipStreamGetCaptureInfo_v2 hipStreamGetCaptureInfo_v2_spt
    hipStreamUpdateCaptureDependencies hipUserObjectCreate hipUserObjectRelease hipUserObjectRetain
    // Stacks of contexts.
    hipCtxDisablePeerAccess hipCtxEnablePeerAccess hipCtxGetApiVersion hipCtxGetCacheConfig hipCtxGetFlags
    hipCtxGetSharedMemConfig hipCtxPopCurrent hipCtxPushCurrent hipCtxSetCacheConfig hipCtxSetSharedMemConfig
    hipDevicePrimaryCtxReset hipDevicePrimaryCtxSetFlags
    // Others.
    hipConfigureCall hipDeviceGetP2PAttribute hipDrvMemcpy3D hipDrvMemcpy3DAsync hipExtGetLinkTypeAndHopCount
    hipExtLaunchMultiKernelMultiDevice hipExtStreamGetCUMask hipGetDriverEntryPoint hipGetDriverEntryPoint_spt
    hipLaunchByPtr hipLaunchCooperativeKernelMultiDevice hipLibraryGetKernel hipLibraryGetKernelCount hipLibraryLoadData
    hipLibraryLoadFromFile hipLibraryUnload hipLinkAddData hipLinkAddFile hipLinkComplete hipLinkCreate hipLinkDestroy
    hipMemAdvise_v2 hipMemGetAccess hipMemGetAllocationPropertiesFromHandle hipMemGetHandleForAddressRange
    hipMemPoolGetAccess hipMemPrefetchAsync_v2 hipMemRangeGetAttribute hipMemRangeGetAttributes
    hipMemRetainAllocationHandle hipMemcpy3DBatchAsync hipMemcpy3DPeer hipMemcpy3DPeerAsync hipMemcpyBatchAsync
    hipMemsetD2D16 hipMemsetD2D16Async hipMemsetD2D32 hipMemsetD2D32Async hipMemsetD2D8 hipMemsetD2D8Async
    hipModuleGetFunctionCount hipModuleLaunchCooperativeKernelMultiDevice hipPointerSetAttribute hipSetValidDevices
    hipSetupArgument hipStreamBatchMemOp hipStreamGetAttribute hipStreamSetAttribute hipStreamWaitValue32
    hipStreamWaitValue64
}

/// `hipChannelFormatDesc`: the bits of four channels, and their kind.
#[repr(C)]
struct ChannelFormat([i32; 5]);

/// It cannot fail. The call that takes its result will.
#[unsafe(no_mangle)]
extern "C" fn hipCreateChannelDesc(x: i32, y: i32, z: i32, w: i32, kind: i32) -> ChannelFormat {
    ChannelFormat([x, y, z, w, kind])
}
