@tool
extends RefCounted
## Lists the settings that are read only in certain modes, so that the inspector can hide them.

## The rules of each class. A rule is [code][mode, values, settings][/code]: the settings are read
## only while the property [code]mode[/code] has one of the values. Null stands for no resource.
const RULES: Dictionary[StringName, Array] = {
	&"KCC": [["facing_mode", [KCC.FACING_MOVEMENT], ["turn_speed"]]],
	&"KCCGravityProcessor":
	[
		["mode", [KCCGravityProcessor.MODE_DIRECTION], ["direction"]],
		["mode", [KCCGravityProcessor.MODE_POINT], ["center"]],
	],
	&"NsInteractionAction":
	[
		["trigger", [NsInteractionAction.TRIGGER_HOLD], ["tap_action"]],
		["trigger", [NsInteractionAction.TRIGGER_MASH], ["mash_count", "mash_gap"]],
		["keep_slot", [false], ["keep_progress"]],
	],
	&"NsInteractionComponent": [["check_aim", [true], ["aim_tolerance"]]],
	&"NsInteractionCondition":
	[
		["kind", [NsInteractionCondition.KIND_IN_RANGE], ["distance"]],
		["kind", [NsInteractionCondition.KIND_HAS_ITEM], ["item"]],
	],
	&"NsInteractionViewSensor":
	[
		[
			"trace_shape",
			[NsInteractionViewSensor.SHAPE_SPHERE, NsInteractionViewSensor.SHAPE_BOX],
			["trace_radius"]
		],
	],
	&"NsVehicleArticulated": [["limited", [true], ["lower_limit", "upper_limit"]]],
	&"NsVehicleBodyDynamics": [["balance", [true], ["max_lean_angle", "lean_time"]]],
	&"NsVehicleControls": [["brake_reverses", [true], ["reverse_delay", "reverse_speed"]]],
	&"NsVehicleDrivetrain":
	[
		["differential", [NsVehicleDrivetrain.DIFFERENTIAL_LIMITED_SLIP], ["limited_slip_lock"]],
		["traction_control", [true], ["traction_slip"]],
	],
	&"NsVehicleEngine":
	[
		[
			"mode",
			[NsVehicleEngine.MODE_STANDARD],
			["peak_torque", "torque_curve", "limiter_cut_time", "inertia"]
		],
		["mode", [NsVehicleEngine.MODE_ARCADE], ["arcade_acceleration", "arcade_top_speed"]],
		["torque_curve", [null], ["peak_torque"]],
	],
	&"NsVehicleSteering":
	[
		[
			"speed_limit_mode",
			[NsVehicleSteering.SPEED_LIMIT_CONSTANT, NsVehicleSteering.SPEED_LIMIT_LINEAR],
			["limit_speed", "limited_lock"]
		],
		["speed_limit_mode", [NsVehicleSteering.SPEED_LIMIT_CURVE], ["speed_limit_curve"]],
	],
	&"NsVehicleTransmission":
	[
		[
			"mode",
			[NsVehicleTransmission.MODE_AUTOMATIC_BY_RPM],
			["shift_up_point", "shift_down_point"]
		],
		["mode", [NsVehicleTransmission.MODE_AUTOMATIC_BY_SPEED], ["shift_speeds"]],
	],
}


## The settings of [param object] that have no effect in its present modes.
static func ignored_settings(object: Object) -> PackedStringArray:
	var ignored := PackedStringArray()
	for rule: Array in RULES.get(object.get_class(), []):
		var mode: Variant = object.get(rule[0])
		var values: Array = rule[1]
		var settings: Array = rule[2]
		if not values.any(func(value: Variant) -> bool: return value == mode):
			ignored.append_array(settings)
	return ignored
