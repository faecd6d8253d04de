//! The properties that an instance keeps. Their types are those in `property-sets/`.

use std::fmt;

macro_rules! properties {
    ($($set:literal { $($variant:ident = $name:literal,)* })*) => {
        /// A property that the analysis can ask for. Any other is listed as unread.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Property {
            $($($variant,)*)*
        }

        impl Property {
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// The property set that declares it.
            pub fn set(self) -> &'static str {
                match self {
                    $($(Self::$variant)|* => $set,)*
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => $name,)*)*
                }
            }
        }
    };
}

properties! {
    "Timing_Properties" {
        Period = "Period",
        Deadline = "Deadline",
        DispatchOffset = "Dispatch_Offset",
        DispatchJitter = "Dispatch_Jitter",
        FirstDispatchTime = "First_Dispatch_Time",
        ComputeExecutionTime = "Compute_Execution_Time",
        ReferenceTime = "Reference_Time",
    }
    "Thread_Properties" {
        DispatchProtocol = "Dispatch_Protocol",
        DispatchTrigger = "Dispatch_Trigger",
        Priority = "Priority",
        Urgency = "Urgency",
        ConcurrencyControlProtocol = "Concurrency_Control_Protocol",
        DequeueProtocol = "Dequeue_Protocol",
        SubprogramCallType = "Subprogram_Call_Type",
    }
    "Communication_Properties" {
        Timing = "Timing",
        InputTime = "Input_Time",
        OutputTime = "Output_Time",
        QueueSize = "Queue_Size",
        OverflowHandlingProtocol = "Overflow_Handling_Protocol",
        FanOutPolicy = "Fan_Out_Policy",
        TransmissionType = "Transmission_Type",
        Latency = "Latency",
        TransmissionTime = "Transmission_Time",
        ConnectionPattern = "Connection_Pattern",
        ConnectionSet = "Connection_Set",
    }
    "Deployment_Properties" {
        ActualProcessorBinding = "Actual_Processor_Binding",
        ActualMemoryBinding = "Actual_Memory_Binding",
        ActualConnectionBinding = "Actual_Connection_Binding",
        ActualSubprogramCall = "Actual_Subprogram_Call",
        ActualSubprogramCallBinding = "Actual_Subprogram_Call_Binding",
        SchedulingProtocol = "Scheduling_Protocol",
        PreemptiveScheduler = "Preemptive_Scheduler",
    }
    "Memory_Properties" {
        AccessRight = "Access_Right",
        RequiredAccess = "Required_Access",
        ProvidedAccess = "Provided_Access",
        DataSize = "Data_Size",
        SourceDataSize = "Source_Data_Size",
    }
    "Programming_Properties" {
        ComputeEntrypoint = "Compute_Entrypoint",
        ComputeEntrypointCallSequence = "Compute_Entrypoint_Call_Sequence",
        ComputeEntrypointSourceText = "Compute_Entrypoint_Source_Text",
        InitializeEntrypoint = "Initialize_Entrypoint",
        InitializeEntrypointCallSequence = "Initialize_Entrypoint_Call_Sequence",
        ActivateEntrypoint = "Activate_Entrypoint",
        ActivateEntrypointCallSequence = "Activate_Entrypoint_Call_Sequence",
        DeactivateEntrypoint = "Deactivate_Entrypoint",
        DeactivateEntrypointCallSequence = "Deactivate_Entrypoint_Call_Sequence",
        RecoverEntrypoint = "Recover_Entrypoint",
        RecoverEntrypointCallSequence = "Recover_Entrypoint_Call_Sequence",
        FinalizeEntrypoint = "Finalize_Entrypoint",
        FinalizeEntrypointCallSequence = "Finalize_Entrypoint_Call_Sequence",
    }
    "ARINC653" {
        ModuleSchedule = "Module_Schedule",
        ModuleMajorFrame = "Module_Major_Frame",
    }
    "Processor_Properties" {
        CoreId = "Core_Id",
    }
    "Chaotic" {
        InOrder = "InOrder",
        Lossless = "Lossless",
        LossTolerant = "LossTolerant",
        ReorderTolerant = "ReorderTolerant",
        OrderIrrelevant = "OrderIrrelevant",
        FailsSeparately = "FailsSeparately",
        Optional = "Optional",
        Removed = "Removed",
        RateTolerant = "RateTolerant",
        RaceTolerant = "RaceTolerant",
        DataFlowOrderOnly = "DataFlowOrderOnly",
        MaxAge = "MaxAge",
        MustPrecede = "MustPrecede",
        Id = "Id",
        Base = "Base",
        Capacity = "Capacity",
        LossProbability = "LossProbability",
        MaxLossProbability = "MaxLossProbability",
    }
}

impl Property {
    /// Whether a model may leave out the name of its set.
    pub fn is_predeclared(self) -> bool {
        self < Self::ModuleSchedule
    }

    pub fn is_chaotic(self) -> bool {
        self >= Self::InOrder
    }
}

/// The name as a model writes it.
impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_predeclared() {
            write!(f, "{}::", self.set())?;
        }
        f.write_str(self.name())
    }
}
