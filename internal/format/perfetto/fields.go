package perfetto

// The numbers of the fields that are read, by Perfetto's messages. An ftrace event's are with its row.

// Fields of Trace.
const (
	tracePacket = 1
)

// Fields of TracePacket.
const (
	packetTimestamp       = 8
	packetSequence        = 10
	packetInterned        = 12
	packetFlags           = 13
	packetStateCleared    = 41
	packetPreviousDropped = 42
	packetClock           = 58
	packetDefaults        = 59
	packetTrustedPID      = 79
	packetIsFirst         = 87
	packetMachine         = 98
)

// Fields of TracePacketDefaults.
const (
	defaultsTrackEvents = 11
	defaultsSamples     = 12
	defaultsClock       = 58
)

// Fields of TrackEventDefaults.
const (
	eventDefaultsTrack = 11
)

// Fields of PerfSampleDefaults.
const (
	sampleDefaultsTimebase = 1
)

// Fields of InternedString.
const (
	internedID   = 1
	internedText = 2
)

// Fields of ClockSnapshot.
const (
	snapshotClocks  = 1
	snapshotPrimary = 2
)

// Fields of ClockSnapshot.Clock.
const (
	readingClock         = 1
	readingTime          = 2
	readingIsIncremental = 3
	readingUnit          = 4
)

// Fields of TraceUuid.
const (
	uuidHigh = 1
	uuidLow  = 2
)

// Fields of Trigger.
const (
	triggerName     = 1
	triggerProducer = 2
)

// Fields of SystemInfo.
const (
	systemKernel       = 1
	systemFingerprint  = 2
	systemVersion      = 4
	systemSDK          = 5
	systemCPUs         = 8
	systemSoC          = 9
	systemManufacturer = 14
)

// Fields of Utsname.
const (
	kernelSystem  = 1
	kernelRelease = 3
	kernelMachine = 4
)

// Fields of TraceStats.
const (
	statsBuffers       = 1
	statsFlushesFailed = 14
	statsFinalFlush    = 15
)

// Fields of TraceStats.BufferStats.
const (
	bufferBytesWritten      = 1
	bufferChunksOverwritten = 3
	bufferPatchesFailed     = 6
	bufferABIViolations     = 9
	bufferSize              = 12
	bufferBytesOverwritten  = 13
	bufferChunksDiscarded   = 18
	bufferWriterLoss        = 19
)

// Fields of FtraceStats.
const (
	ftraceStatsPhase         = 1
	ftraceStatsCPUs          = 2
	ftraceStatsAtraceErrors  = 5
	ftraceStatsUnknownEvents = 6
	ftraceStatsFailedEvents  = 7
	ftraceStatsKeepsBuffer   = 8
	ftraceStatsParseErrors   = 9
)

// Fields of FtraceCpuStats.
const (
	cpuStatsCPU           = 1
	cpuStatsOverrun       = 3
	cpuStatsCommitOverrun = 4
	cpuStatsDropped       = 8
)

// Fields of FtraceEventBundle.
const (
	bundleCPU          = 1
	bundleEvent        = 2
	bundleLostEvents   = 3
	bundleCompactSched = 4
	bundleClock        = 5
	bundleClockTime    = 6
	bundleBootTime     = 7
	bundleLastRead     = 9
	bundlePreviousEnd  = 10
)

// Fields of FtraceEvent.
const (
	ftraceTimestamp = 1
	ftracePID       = 2
)

// Fields of PrintFtraceEvent.
const (
	printText = 2
)

// Fields of PackagesList.
const (
	listPackages = 1
)

// Fields of PackagesList.PackageInfo.
const (
	packageName        = 1
	packageUID         = 2
	packageDebuggable  = 3
	packageProfileable = 4
	packageVersion     = 5
)

// Fields of ProcessTree.
const (
	treeProcesses = 1
	treeThreads   = 2
)

// Fields of ProcessTree.Process.
const (
	listedPID            = 1
	listedParent         = 2
	listedCmdline        = 3
	listedUID            = 5
	listedStart          = 7
	listedIsKernelThread = 8
	listedNameIsComm     = 9
)

// Fields of ProcessTree.Thread.
const (
	listedThreadTID  = 1
	listedThreadName = 2
	listedThreadPID  = 3
)

// Fields of ProcessStats.
const (
	processStatsProcesses = 1
)

// Fields of ProcessStats.Process.
const (
	polledPID        = 1
	polledOOMScore   = 10
	polledUserTime   = 21
	polledKernelTime = 22
)

// Fields of SysStats.
const (
	sysMeminfo      = 1
	sysVmstat       = 2
	sysCPUTimes     = 3
	sysForks        = 4
	sysCPUFrequency = 11
	sysPressure     = 14
	sysThermalZones = 15
	sysGPUFrequency = 17
)

// Fields of SysStats.MeminfoValue, VmstatValue and PsiSample.
const (
	pairKey   = 1
	pairValue = 2
)

// Fields of SysStats.CpuTimes.
const (
	cpuTimesCPU   = 1
	cpuTimesFirst = 2
)

// Fields of SysStats.ThermalZone.
const (
	zoneTemperature = 2
	zoneType        = 3
)

// Fields of AndroidLogPacket.
const (
	logLines = 1
	logStats = 2
)

// Fields of AndroidLogPacket.LogEvent.
const (
	lineBuffer   = 1
	linePID      = 2
	lineTID      = 3
	lineTime     = 5
	lineTag      = 6
	linePriority = 7
	lineMessage  = 8
	lineArgs     = 9
)

// Fields of AndroidLogPacket.LogEvent.Arg.
const (
	logArgName  = 1
	logArgInt   = 2
	logArgFloat = 3
	logArgText  = 4
)

// Fields of AndroidLogPacket.Stats.
const (
	logStatsFailed = 2
)

// Fields of PowerRails.
const (
	railsDescriptors = 1
	railsEnergy      = 2
	railsSession     = 3
)

// Fields of PowerRails.RailDescriptor.
const (
	railIndex     = 1
	railName      = 2
	railSubsystem = 3
)

// Fields of PowerRails.EnergyData.
const (
	energyRail   = 1
	energyMillis = 2
	energyTotal  = 3
)

// Fields of GpuCounterEvent.
const (
	gpuEventDescriptor = 1
	gpuEventCounters   = 2
	gpuEventGPU        = 3
)

// Fields of GpuCounterDescriptor.
const (
	gpuDescriptorSpecs = 1
)

// Fields of GpuCounterDescriptor.GpuCounterSpec.
const (
	specID          = 1
	specName        = 2
	specDescription = 3
	specUnits       = 7
	specPerUnits    = 8
	specDirection   = 11
)

// Fields of GpuCounterEvent.GpuCounter.
const (
	gpuValueID     = 1
	gpuValueInt    = 2
	gpuValueDouble = 3
)

// Fields of GpuMemTotalEvent.
const (
	gpuTotalPID  = 2
	gpuTotalSize = 3
)

// Fields of GpuRenderStageEvent.
const (
	stageID       = 1
	stageDuration = 2
)

// Fields of StatsdAtom.
const (
	atomTimestamps = 2
)

// Fields of the messages of FrameTimelineEvent.
const (
	frameCookie = 1
	frameToken  = 2
)

// Fields of its display frames.
const (
	displayPID      = 3
	displayPresent  = 4
	displaySeverity = 9
)

// Fields of its surface frames.
const (
	surfaceDisplayToken = 3
	surfacePID          = 4
	surfaceLayer        = 5
	surfacePresent      = 6
	surfaceIsBuffer     = 11
	surfaceSeverity     = 12
)

// Fields of PerfSample.
const (
	sampleCPU           = 1
	samplePID           = 2
	sampleTID           = 3
	sampleCallstack     = 4
	sampleMode          = 5
	sampleCount         = 6
	sampleFollowers     = 7
	sampleUnwindError   = 16
	sampleRecordsLost   = 17
	sampleSkipReason    = 18
	sampleProducerEvent = 19
)

// Fields of PerfSample.ProducerEvent.
const (
	producerStopReason = 1
)

// Fields of PerfEvents.Timebase.
const (
	timebasePeriod     = 1
	timebaseFrequency  = 2
	timebaseTracepoint = 3
	timebaseCounter    = 4
	timebaseName       = 10
)

// Fields of PerfEvents.Tracepoint.
const (
	tracepointName = 1
)

// Fields of Callstack.
const (
	callstackFrames = 2
)

// Fields of Frame.
const (
	stackFrameFunction = 2
	stackFrameMapping  = 3
	stackFrameRelPC    = 4
)

// Fields of Mapping.
const (
	mappingBuildID     = 2
	mappingStartOffset = 3
	mappingStart       = 4
	mappingEnd         = 5
	mappingLoadBias    = 6
	mappingPath        = 7
	mappingExactOffset = 8
)

// Fields of ProfilePacket.ProcessHeapSamples.
const (
	dumpPID              = 1
	dumpSamples          = 2
	dumpFromStartup      = 3
	dumpRejected         = 4
	dumpOverran          = 7
	dumpCorrupted        = 8
	dumpTime             = 9
	dumpHitGuardrail     = 10
	dumpHeap             = 11
	dumpInterval         = 12
	dumpOriginalInterval = 13
	dumpClientError      = 14
)

// Fields of ProfilePacket.HeapSample.
const (
	heapSampleCallstack  = 1
	heapSampleAllocated  = 2
	heapSampleFreed      = 3
	heapSampleAllocCount = 5
	heapSampleFreeCount  = 6
	heapSamplePeak       = 8
	heapSamplePeakCount  = 9
)

// Fields of TrackDescriptor.
const (
	trackUUID       = 1
	trackName       = 2
	trackProcess    = 3
	trackThread     = 4
	trackParent     = 5
	trackCounter    = 8
	trackIsSeparate = 9
	trackStaticName = 10
	trackAtraceName = 13
)

// Fields of ProcessDescriptor.
const (
	processPID  = 1
	processName = 6
)

// Fields of ThreadDescriptor.
const (
	threadPID           = 1
	threadTID           = 2
	threadName          = 5
	threadReferenceTime = 6
)

// Fields of CounterDescriptor.
const (
	counterUnit          = 3
	counterMultiplier    = 4
	counterIsIncremental = 5
	counterUnitName      = 6
)

// Fields of TrackEvent.
const (
	eventTimeDelta   = 1
	eventCategoryIDs = 3
	eventLegacy      = 6
	eventType        = 9
	eventNameID      = 10
	eventTrack       = 11
	eventTime        = 16
	eventCategories  = 22
	eventName        = 23
	eventIntValue    = 30
	eventDoubleValue = 44
)

// Fields of TrackEvent.LegacyEvent.
const (
	legacyNameID   = 1
	legacyPhase    = 2
	legacyDuration = 3
)
