---@meta
-- What Jostle gives to scripts, for the Lua language server. Nothing here is run.
-- Metres, kilograms and seconds. +Y is up and forward is -Z.

---@class GameObject
-- Identity
---@field getId fun(): string # Works on a destroyed object too.
---@field getName fun(): string # Names need not be unique.
---@field hasTag fun(tag: string): boolean # Whether its `tags` hold this one.
---@field isValid fun(): boolean # False once the object has left the game.
---@field getObjectByName fun(name: string): GameObject? # One object of that name.
---@field getObjectsByTag fun(tag: string): GameObject[] # Oldest first.
---@field getParent fun(): GameObject? # Nil at the top of the hierarchy.
---@field setParent fun(parent: Target?, keepWorldPose?: boolean) # Nil detaches it. It stays where it is, unless `keepWorldPose` is false.
---@field getChildren fun(): GameObject[] # Its direct children.
---@field getObject fun(id: string): GameObject? # Any object, by id.
-- Life
---@field destroy fun() # At the end of the step, with its children. Safe anywhere, and twice.
---@field isEnabled fun(): boolean # Its own switch, whatever its parent's is.
---@field setEnabled fun(enabled: boolean) # A disabled object is out of physics, queries, drawing and `update`.
---@field spawn fun(prefab: string, position?: Vector, rotation?: Rotation, properties?: table, scale?: number|Vector): GameObject # In world space. Its `init` has run when this returns.
-- Data
---@field get fun(component: string, field: string): any # Any field of a scene, such as `get("joint", "motor.velocity")`. Nil if the scene gives it no such component, even a `collider`, and where `"auto"`, `"none"` or `"all"` stands for no value.
---@field set fun(component: string, field: string, value: any) # Checked as in a scene. Adds the component if it is absent, so a `body` field makes a static shape dynamic.
---@field addComponent fun(component: string, fields?: table) # Takes the table that a scene would hold. Replaces one that is there.
---@field removeComponent fun(component: string) # Does nothing if it is absent.
---@field send fun(name: string, data?: any) # Its scripts get a copy of `data` in `onMessage`, in the next step.
---@field getVar fun(name: string): any # What `setVar` stored on this object.
---@field setVar fun(name: string, value: any) # Stores any Lua value on this object, for any script to read.
-- Pose
---@field getPosition fun(): Vector3 # Relative to the parent.
---@field setPosition fun(x: number|Vector, y?: number, z?: number) # Keeps its velocity. A kinematic body pushes what is in its way.
---@field getRotation fun(): Quat # Relative to the parent.
---@field setRotation fun(x: number|Rotation, y?: number, z?: number, w?: number) # A quaternion, relative to the parent.
---@field getEuler fun(): Vector3 # Degrees about X, then Y, then Z.
---@field setEuler fun(x: number|Vector|number, y?: number, z?: number) # Degrees about X, then Y, then Z.
---@field getScale fun(): Vector3 # Relative to the parent.
---@field setScale fun(x: number|Vector, y?: number, z?: number) # One number scales evenly. Resizes the collider too.
---@field getWorldPosition fun(): Vector3 # In world space.
---@field getWorldRotation fun(): Quat # In world space.
---@field getForward fun(): Vector3 # Its -Z axis, in world space.
---@field getRight fun(): Vector3 # Its +X axis, in world space.
---@field getUp fun(): Vector3 # Its +Y axis, in world space.
---@field lookAt fun(target: Vector|GameObject, up?: Vector) # Turns its forward axis to a world point or an object. In 2D, all but cameras, lights and models turn +X to it.
---@field getBounds fun(): Bounds # The `lower` and `upper` corners of a box around it, along the world's axes.
-- Body
---@field addForce fun(x: number|Vector, y?: number, z?: number) # Newtons, for the next physics step only.
---@field addImpulse fun(x: number|Vector, y?: number, z?: number) # Newton-seconds, at once.
---@field addTorque fun(x: number|Vector|number, y?: number, z?: number) # Newton-metres, for the next physics step only.
---@field addForceAtPoint fun(force: Vector, point: Vector) # At a world point, so it also turns the body.
---@field addImpulseAtPoint fun(impulse: Vector, point: Vector) # At a world point, so it also turns the body.
---@field getLinearVelocity fun(): Vector3 # Metres a second, in world space.
---@field setLinearVelocity fun(x: number|Vector, y?: number, z?: number) # Metres a second, in world space.
---@field getAngularVelocity fun(): Vector3 # Radians a second, in world space.
---@field setAngularVelocity fun(x: number|Vector|number, y?: number, z?: number) # Radians a second, in world space.
---@field resetPhysicsState fun(x: number|Vector, y?: number|Rotation, z?: number, qx?: number, qy?: number, qz?: number, qw?: number) # Teleports it in world space, stops it, wakes it and clears a vehicle's input. Use it to respawn.
---@field dropThrough fun(): boolean # Lets a body or a character fall through the one-way collider that it rests on. False if it is on none.
---@field getMass fun(): number # Kilograms. With no mass set, a cubic metre weighs 1000.
---@field isAwake fun(): boolean # False while the engine skips it because it rests.
---@field registerForCollisions fun() # Turns on the collision and trigger callbacks. Call it from `init`.
---@field deregisterForCollisions fun() # Turns them off.
-- Queries
---@field raycast fun(direction: Vector, maxDistance: number, options?: RayOptions): RayHit[] # From its position, along a world direction. The list holds the nearest hit, or nothing.
---@field sphereQuery fun(radius: number): string[] # The ids of all that touch a ball around it, itself and triggers too.
---@field boxQuery fun(halfExtents: Vector): string[] # The same for a box along the world's axes.
-- Animation
---@field playAnimation fun(name: string, options?: AnimationOptions) # Plays a clip of its sprite or model. If that clip is playing, it carries on, with these options.
---@field stopAnimation fun() # Holds the frame or pose that it has reached. `onAnimationEnd` is not called.
---@field getAnimations fun(): string[] # The names of its clips.
---@field getNodePosition fun(name: string): Vector3 # Where a bone or other node of its model is now, in the world.
-- Tile maps
---@field getTile fun(layer: string, column: integer, row: integer): integer # The gid, without its flips. Cells count from 0 at the top left. An empty one, or one off the map, gives 0.
---@field setTile fun(layer: string, column: integer, row: integer, gid: integer, options?: TileFlips) # A gid of 0 empties the cell. A tile that `prefabs` lists spawns its prefab instead.
---@field getTileInfo fun(layer: string, column: integer, row: integer): table? # A tile's `gid`, `class`, `properties`, `flipX`, `flipY` and `flipDiagonal`, or nil for an empty cell.
---@field worldToTile fun(x: number|Vector, y?: number, z?: number, layer?: string): integer, integer # The column and row at a point. Name a layer to allow for its offset.
---@field tileToWorld fun(column: number, row: number, layer?: string): Vector3 # The middle of a cell.
---@field getMapSize fun(): integer, integer, integer, integer # How many columns and rows it has, then the first of each, which are 0 unless the map is infinite.
---@field getMapProperties fun(layer?: string): table # The custom properties of the map, or of one layer.
---@field getMapObjects fun(layer?: string): table[] # Tiled's objects, as the file has them: those of a layer or a group, or all.
-- Characters and vehicles
---@field setVehicleInput fun(forward?: number|boolean, right?: number|boolean, brake?: number|boolean, handbrake?: number|boolean) # The first two run from -1 to 1, the brakes from 0 to 1. Lasts until it is set again.
---@field getVehicleInput fun(): {forward: number, right: number, brake: number, handbrake: number} # A table of those four.
---@field getCharacterVelocity fun(): Vector3 # Relative to what it stands on.
---@field setCharacterVelocity fun(x: number|Vector, y?: number, z?: number) # Lasts until it is set again. Gravity is added to its Y.
---@field isGrounded fun(): boolean # Whether it stands on ground that is not too steep.
---@field getGroundNormal fun(): Vector3? # Nil in the air.
---@field isSwimming fun(): boolean # Whether water is carrying it.
-- Navigation
---@field getAgentStatus fun(): string # One of "idle", "moving", "arrived", "blocked" (by other characters) and "unreachable".
---@field getAgentPath fun(): Vector3[] # The corners that an agent has yet to pass, ending with where it will stop.
-- Particles
---@field emit fun(count?: integer) # Gives off particles from where it now is, even if it is not `emitting`. By default, its `burst` or 1.
-- Widgets
---@field focus fun(focused?: boolean) # Gives the keys and the pad to this control, or to the first one in this panel. A hidden one takes them when it shows. False takes them away.
---@field hasFocus fun(): boolean # Whether the keys and the pad work this control.
---@field getRect fun(): {x: number, y: number, width: number, height: number}? # A widget's bottom left corner and size, in the mouse's pixels. Nil if it is disabled, or hovers in the world.
gameObject = {}

---@class RayOptions
---@field ignore? Target|Target[] # Objects or ids to pass through.
---@field ignoreSensors? boolean # Passes through triggers. False by default.
---@field ignoreSelf? boolean # Passes through the object that casts. True by default.

---@class CastOptions
---@field layers? string|string[] # The only layers that it hits.
---@field ignore? Target|Target[] # Objects or ids to pass through.

---@class game
---@field castRay fun(start: Vector, to: Vector, options?: CastOptions): Hit? # The first solid between two points, or nil. It passes through triggers, and whatever it starts in.
---@field castSphere fun(start: Vector, to: Vector, radius: number, options?: CastOptions): Hit? # The same for a ball. `point` is where it touches, and `distance` is how far its centre has gone.
---@field getTime fun(): number # Seconds of game time since the scene began.
---@field getStep fun(): integer # 0 during the first `init`. It counts on through pauses and changes of scene.
---@field loadScene fun(path: string) # Changes scene when the step ends.
---@field readData fun(path: string): any # A JSON or TOML file as a new table, and any other as text.
---@field restart fun() # Starts the scene again when the step ends.
---@field setPaused fun(paused: boolean) # Physics and timers stop, and `update` gets a `dt` of 0.
---@field isPaused fun(): boolean # What `setPaused` set.
---@field quit fun() # Ends the run when the step ends.
---@field getEnvironment fun(field: string): any # A field of the scene's `environment`, such as `"ambient"` or `"fog.end"`. Nil if it is not set.
---@field setEnvironment fun(field: string, value: any) # Checked as in a scene. Nil clears `sky`, `ambient` or `fog`.
---@field save fun(key: string, value: any) # Keeps plain data between runs, in the user's data folder. Nil removes it.
---@field load fun(key: string): any # What `save` kept, or nil.
---@field findPath fun(start: Vector|GameObject, to: Vector|GameObject, options?: PathOptions): Vector3[]? # Points on the ground that lead from one place or object to another, both ends included; nil with no way.
---@field toScreen fun(x: number|Vector, y?: number, z?: number): Vector3? # Where a point is drawn, in the mouse's pixels, with its depth as `z`. Nil behind the camera.
---@field toWorld fun(x: number|Vector, y?: number, z?: number): Vector3? # What a pixel shows at the depth `z`. With none: on the XY plane in 2D, else on the plane y = 0, or nil.
---@field shakeCamera fun(strength: number, seconds?: number) # Shakes the view by up to `strength` world units each way, dying away over `seconds`.
---@field state table # Shared by all scripts. Its plain data outlives a restart or a change of scene.
game = {}

---@class draw
---@field line fun(from: Vector, to: Vector, color?: Color) # For this step only, in world space.
---@field sphere fun(centre: Vector, radius?: number, color?: Color) # For this step only, in world space.
---@field text fun(text: string|number, position: Vector, color?: Color, size?: number) # For this step only. Two numbers are pixels; three are a place in the world.
draw = {}

---@class input
---@field isDown fun(name: string): boolean # Whether an action or a key is held.
---@field wasPressed fun(name: string): boolean # Whether it went down in this step.
---@field wasReleased fun(name: string): boolean # Whether it came up in this step.
---@field getAxis fun(negative: string, positive: string): number # From -1 to 1. A stick gives the values between.
---@field getMousePosition fun(): Vector3 # Pixels from the bottom left.
---@field getMouseDelta fun(): Vector3 # Pixels moved in this step, Y up.
---@field getScroll fun(): number # Notches of the wheel in this step.
---@field getScreenSize fun(): Vector3 # Pixels.
---@field captureMouse fun(captured?: boolean) # Hides and holds the pointer. False lets it go, and so does a menu while it shows.
---@field isOverUI fun(): boolean # Whether a click would go to a widget, or a drag that began on one is going on.
---@field getMouseRay fun(): Vector3, Vector3 # The origin and direction of the camera's ray through the pointer.
---@field pick fun(): {object: GameObject, point: Vector3, normal: Vector3}? # The solid under the pointer, as `object`, `point` and `normal`; or nil.
input = {}

---@class SoundOptions
---@field volume? number # 
---@field pitch? number # 2 is an octave higher, and twice as fast.
---@field loop? boolean # 
---@field at? Target|Vector # An object to follow, or a point. The camera hears it from there.
---@field range? number # How far from the camera `at` falls silent. 50 m, or more in a wide 2D view.
---@field bus? string # The group whose volume it shares, such as `music`.
---@field fade? number # Seconds to rise from silence.

---@class audio
---@field play fun(path: string, options?: SoundOptions): integer # Plays a WAV, OGG, MP3 or FLAC file, and gives a handle.
---@field stop fun(handle?: integer, options?: {fade?: number}) # Stops one sound, or all, after fading out for `fade` seconds.
---@field set fun(handle: integer, options?: {volume?: number, pitch?: number, fade?: number}) # Changes a sound's `volume` or `pitch`, over `fade` seconds. One that has ended stays ended.
---@field setVolume fun(bus: string, volume: number, options?: {fade?: number}) # Sets a bus's volume, over `fade` seconds. The bus `master` scales all the others.
---@field isPlaying fun(handle: integer): boolean # The same in a window, headless and in a replay.
audio = {}

---@class TweenOptions
---@field easing? string # `linear`, or `in_`, `out_`, `in_out_` or `out_in_` before `quad`, `cubic`, `quart`, `quint`, `sine`, `expo`, `circ`, `elastic`, `back` or `bounce`.
---@field delay? number # Seconds before it starts.
---@field loop? boolean|"pingpong" # Repeats for ever. A ping-pong goes there and back within `seconds`.
---@field whilePaused? boolean # Whether it runs on while the game is paused, as a menu's should.
---@field onComplete? function # Called when it reaches its end, and not when it is cancelled.

---@class tween
---@field to fun(object: Target, path: string, target: any, seconds: number, options?: TweenOptions) # `path` is `position`, `rotation`, `euler`, `scale` or a field such as `material.color`; add `.x` for one part.
---@field cancel fun(object: Target, path?: string) # Stops one tween where it is, or all of the object's.
tween = {}

---@class AnimationOptions
---@field loop? boolean # In place of the clip's own setting.
---@field speed? number # 2 is twice as fast, 0 holds, and -1 runs backwards.
---@field blend? number # Seconds over which a model fades from the clip before.
---@field restart? boolean # True starts it again even if it is playing; false not even if it ended.

---@class TileFlips
---@field flipX? boolean # Mirrors it left to right.
---@field flipY? boolean # Mirrors it top to bottom.
---@field flipDiagonal? boolean # Swaps its axes, before the other flips.

---@class PathOptions
---@field character? Target # Whose size the path must fit.

---@class timer
---@field INVALID_TIMER_HANDLE integer # A handle that no timer has.
---@field delay fun(seconds: number, repeating: boolean, callback: fun(self: table, handle: integer, elapsed: number)): integer # Gives a handle. The callback gets `self`, the handle and the seconds that passed.
---@field cancel fun(handle: integer): boolean # Whether it was still running.
---@field wait fun(seconds: number) # Suspends the coroutine for that much game time; 0 waits one step, as a bare `coroutine.yield()` in `run` does.
---@field run fun(callback: function, ...: any) # Runs a function now, as a coroutine that may call `wait`.
timer = {}

---@class vmath
---@field vector4 fun(x?: number|Vector4, y?: number, z?: number, w?: number): Vector4 # As `vector3`, with four numbers.
---@field quat fun(x?: number|Quat, y?: number, z?: number, w?: number): Quat # With nothing, no rotation.
---@field rotate fun(q: Quat, v: Vector): Vector3 # The same as `q * v`.
---@field length fun(v: Vector): number # Its length.
---@field normalize fun(v: Vector): Vector3 # Of length 1. A zero vector stays zero.
---@field cross fun(a: Vector, b: Vector): Vector3 # The cross product.
---@field vector3 fun(x?: number|Vector, y?: number, z?: number): Vector3 # From three numbers, one for all three, another vector, or nothing for zero.
---@field dot fun(a: Vector, b: Vector): number # The dot product.
---@field length_sqr fun(v: Vector): number # The square of its length.
---@field project fun(a: Vector, b: Vector): number # How far `a` reaches along `b`, in lengths of `b`.
---@field mul_per_elem fun(a: Vector, b: Vector): Vector3 # Multiplies part by part.
---@field conj fun(q: Quat): Quat # The opposite turn.
---@field quat_axis_angle fun(axis: Vector, radians: number): Quat # A turn about any axis.
---@field quat_rotation_x fun(radians: number): Quat # A turn about X.
---@field quat_rotation_y fun(radians: number): Quat # A turn about Y.
---@field quat_rotation_z fun(radians: number): Quat # A turn about Z.
---@field quat_from_to fun(from: Vector, to: Vector): Quat # The shortest turn between two directions.
---@field lerp fun(t: number, a: any, b: any): any # Between two numbers, vectors or quaternions, in a straight line.
---@field slerp fun(t: number, a: any, b: any): any # Between two quaternions or vectors, along an arc.
---@field clamp fun(value: any, low: any, high: any): any # A number, or each part of a vector.
vmath = {}

---@class bullet3d
---@field get_world fun(): WorldHandle # The scene's one world.
---@field get_version fun(): table # `version`, `major`, `minor` and `number` of the API, and the `engine` in use.
---@field get_collision_object fun(url: Url): ObjectHandle? # Nil for an object with no collider.
---@field get_rigid_body fun(url: Url): ObjectHandle? # The same handle, but nil for a trigger.
---@field get_gameobject_id fun(object: ObjectHandle): Hash # The id of its object, as `go.get_id` gives it.
bullet3d = {}

---@class bullet3d.collision_object
---@field get_id fun(object: ObjectHandle): string # The id of its object, as text. Defold lacks this.
---@field get_position fun(object: ObjectHandle): Vector3 # In world space.
---@field get_rotation fun(object: ObjectHandle): Quat # In world space.
---@field get_world_transform fun(object: ObjectHandle): Vector3, Quat # Position and rotation.
---@field set_position fun(object: ObjectHandle, position: Vector) # In world space.
---@field set_rotation fun(object: ObjectHandle, rotation: Quat) # In world space.
---@field set_world_transform fun(object: ObjectHandle, position: Vector, rotation: Quat) # Position and rotation.
---@field get_collision_filter_group fun(object: ObjectHandle): integer # The bit of its `layer`.
---@field get_collision_filter_mask fun(object: ObjectHandle): integer # The bits of its `collides_with`.
---@field has_contact_response fun(object: ObjectHandle): boolean # False for a trigger.
---@field is_rigid_body fun(object: ObjectHandle): boolean # False for a trigger.
---@field is_ghost_object fun(object: ObjectHandle): boolean # True for a trigger.
---@field is_static fun(object: ObjectHandle): boolean # By its `motion`.
---@field is_kinematic fun(object: ObjectHandle): boolean # By its `motion`.
---@field is_static_or_kinematic fun(object: ObjectHandle): boolean # Whether it is not dynamic.
---@field get_shape_count fun(object: ObjectHandle): integer # More than 1 for a compound.
---@field get_shape fun(object: ObjectHandle, index: integer): ShapeHandle # Indices count from 1.
---@field get_shapes fun(object: ObjectHandle): ShapeHandle[] # In order.
---@field get_friction fun(object: ObjectHandle): number # The collider's `friction`.
---@field set_friction fun(object: ObjectHandle, friction: number) # The collider's `friction`.
---@field get_restitution fun(object: ObjectHandle): number # The collider's `restitution`.
---@field set_restitution fun(object: ObjectHandle, restitution: number) # The collider's `restitution`.
---@field is_valid fun(object: any): boolean # False for anything but a live handle.
---@field activate fun(object: ObjectHandle, force?: boolean) # Wakes it and restarts its timer. One that is not dynamic needs `force`.
---@field is_active fun(object: ObjectHandle): boolean # False in `ISLAND_SLEEPING` and `DISABLE_SIMULATION`.
---@field is_awake fun(object: ObjectHandle): boolean # The same.
---@field set_awake fun(object: ObjectHandle, awake: boolean) # True is `activate`. False asks for `ISLAND_SLEEPING`.
---@field get_activation_state fun(object: ObjectHandle): integer # One of the five states.
---@field set_activation_state fun(object: ObjectHandle, state: integer) # Does not replace `DISABLE_DEACTIVATION` or `DISABLE_SIMULATION`.
---@field force_activation_state fun(object: ObjectHandle, state: integer) # Replaces any state.
---@field get_deactivation_time fun(object: ObjectHandle): number # Seconds awake and under both sleeping thresholds.
---@field set_deactivation_time fun(object: ObjectHandle, seconds: number) # Sets that timer.
---@field get_collision_flags fun(object: ObjectHandle): integer # Dynamic is 0, static 1, kinematic 2, and a trigger 1 + 4.
---@field has_collision_flag fun(object: ObjectHandle, flag: integer): boolean # Whether every bit of `flag` is set.
---@field get_internal_type fun(object: ObjectHandle): integer # `CO_GHOST_OBJECT` for a trigger, and otherwise `CO_RIGID_BODY`.
---@field get_contact_processing_threshold fun(object: ObjectHandle): number # 1e18 until it is set.
---@field set_contact_processing_threshold fun(object: ObjectHandle, distance: number) # Only kept: Jostle fits its margins to each body.
---@field get_ccd_swept_sphere_radius fun(object: ObjectHandle): number # 0 until it is set.
---@field set_ccd_swept_sphere_radius fun(object: ObjectHandle, radius: number) # Only kept: every fast body is swept.
---@field get_ccd_motion_threshold fun(object: ObjectHandle): number # 0 until it is set.
---@field set_ccd_motion_threshold fun(object: ObjectHandle, distance: number) # Only kept, likewise.
---@field ACTIVE_TAG integer # 1
---@field ISLAND_SLEEPING integer # 2
---@field WANTS_DEACTIVATION integer # 3
---@field DISABLE_DEACTIVATION integer # 4
---@field DISABLE_SIMULATION integer # 5
---@field CF_DYNAMIC_OBJECT integer # 0
---@field CF_STATIC_OBJECT integer # 1
---@field CF_KINEMATIC_OBJECT integer # 2
---@field CF_NO_CONTACT_RESPONSE integer # 4
---@field CF_CUSTOM_MATERIAL_CALLBACK integer # 8
---@field CF_CHARACTER_OBJECT integer # 16
---@field CF_DISABLE_VISUALIZE_OBJECT integer # 32
---@field CF_DISABLE_SPU_COLLISION_PROCESSING integer # 64
---@field CO_COLLISION_OBJECT integer # 1
---@field CO_RIGID_BODY integer # 2
---@field CO_GHOST_OBJECT integer # 3
---@field CO_SOFT_BODY integer # 4
---@field CO_HF_FLUID integer # 5
bullet3d.collision_object = {}

---@class bullet3d.rigid_body
---@field get_world fun(body: ObjectHandle): WorldHandle # The scene's one world.
---@field compute_aabb fun(body: ObjectHandle): Bounds # `lower` and `upper`, in world space.
---@field get_center_of_mass_position fun(body: ObjectHandle): Vector3 # In world space.
---@field get_mass fun(body: ObjectHandle): number # 0 unless it is dynamic.
---@field get_inverse_mass fun(body: ObjectHandle): number # 0 unless it is dynamic.
---@field get_local_inertia fun(body: ObjectHandle): Vector3 # About its three axes.
---@field set_mass fun(body: ObjectHandle, mass: number) # Of a dynamic body.
---@field get_linear_velocity fun(body: ObjectHandle): Vector3 # In world space.
---@field set_linear_velocity fun(body: ObjectHandle, velocity: Vector) # In world space.
---@field get_angular_velocity fun(body: ObjectHandle): Vector3 # Radians a second.
---@field set_angular_velocity fun(body: ObjectHandle, velocity: Vector) # Radians a second.
---@field get_gravity fun(body: ObjectHandle): Vector3 # The gravity that this body feels.
---@field set_gravity fun(body: ObjectHandle, gravity: Vector) # For this body alone, until the world's is set.
---@field apply_central_force fun(body: ObjectHandle, force: Vector) # For the next physics step.
---@field apply_force fun(body: ObjectHandle, force: Vector, world_point: Vector) # The same, at a point.
---@field apply_force_at_relative_position fun(body: ObjectHandle, force: Vector, offset: Vector) # The same, at an offset from the centre of mass, in the world's axes.
---@field apply_torque fun(body: ObjectHandle, torque: Vector) # For the next physics step.
---@field apply_central_impulse fun(body: ObjectHandle, impulse: Vector) # At once.
---@field apply_linear_impulse fun(body: ObjectHandle, impulse: Vector, world_point: Vector) # The same, at a point.
---@field apply_impulse fun(body: ObjectHandle, impulse: Vector, offset: Vector) # The same, at an offset from the centre of mass.
---@field apply_torque_impulse fun(body: ObjectHandle, impulse: Vector) # Changes its spin at once.
---@field get_total_force fun(body: ObjectHandle): Vector3 # What has been applied for the next step.
---@field get_total_torque fun(body: ObjectHandle): Vector3 # What has been applied for the next step.
---@field clear_forces fun(body: ObjectHandle) # Drops both.
---@field get_velocity_in_local_point fun(body: ObjectHandle, offset: Vector): Vector3 # At an offset from the centre of mass, in the world's axes.
---@field get_linear_velocity_from_world_point fun(body: ObjectHandle, point: Vector): Vector3 # Of the part of the body at a world point.
---@field get_linear_velocity_from_local_point fun(body: ObjectHandle, point: Vector): Vector3 # The same for a point in its own frame.
---@field get_linear_damping fun(body: ObjectHandle): number # The share of its speed that it loses in a second.
---@field set_linear_damping fun(body: ObjectHandle, damping: number) # From 0 to 1.
---@field get_angular_damping fun(body: ObjectHandle): number # The same for its spin.
---@field set_angular_damping fun(body: ObjectHandle, damping: number) # From 0 to 1.
---@field get_damping fun(body: ObjectHandle): number, number # Linear, then angular.
---@field set_damping fun(body: ObjectHandle, linear: number, angular: number) # Both at once.
---@field is_valid fun(body: any): boolean # False for a trigger too.
---@field get_linear_factor fun(body: ObjectHandle): Vector3 # 1 for each axis until it is set.
---@field set_linear_factor fun(body: ObjectHandle, factor: Vector) # Scales its response along the world's axes.
---@field get_angular_factor fun(body: ObjectHandle): Vector3 # 1 for each axis until it is set.
---@field set_angular_factor fun(body: ObjectHandle, factor: Vector) # The same about them: (0, 1, 0) keeps it upright.
---@field set_mass_properties fun(body: ObjectHandle, mass: number, inertia: Vector) # About its own axes, until the next `set_mass`. Nothing turns it about one that has 0.
---@field get_linear_sleeping_threshold fun(body: ObjectHandle): number # 0.8 / `physics.scale` until it is set.
---@field get_angular_sleeping_threshold fun(body: ObjectHandle): number # 1 radian a second until it is set.
---@field set_sleeping_thresholds fun(body: ObjectHandle, linear: number, angular: number) # The speeds under which its timer runs.
---@field get_flags fun(body: ObjectHandle): integer # Its `BT_` bits.
---@field set_flags fun(body: ObjectHandle, flags: integer) # Replaces them all.
---@field has_flag fun(body: ObjectHandle, flag: integer): boolean # Whether every bit of `flag` is set.
---@field BT_DISABLE_WORLD_GRAVITY integer # 1. It keeps its gravity when a script sets the world's.
---@field BT_ENABLE_GYROSCOPIC_FORCE_EXPLICIT integer # 2. This and the next two are only kept: a free body always keeps its angular momentum.
---@field BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_WORLD integer # 4
---@field BT_ENABLE_GYROSCOPIC_FORCE_IMPLICIT_BODY integer # 8. On by default.
bullet3d.rigid_body = {}

---@class bullet3d.shape
---@field SHAPE_TYPE_SPHERE integer # 0
---@field SHAPE_TYPE_BOX integer # 1
---@field SHAPE_TYPE_CAPSULE integer # 2
---@field SHAPE_TYPE_HULL integer # 3. A cylinder shows as one.
---@field SHAPE_TYPE_MESH integer # 4. It cannot be a query's shape.
---@field is_valid fun(shape: any): boolean # False for anything but a live shape handle.
---@field get_collision_object fun(shape: ShapeHandle): ObjectHandle # Its owner.
---@field get_index fun(shape: ShapeHandle): integer # From 1.
---@field get_type fun(shape: ShapeHandle): integer # One of the constants.
---@field get_shape fun(shape: ShapeHandle): QueryShape # A table that queries accept.
---@field set_shape fun(shape: ShapeHandle, sizes: QueryShape) # Resizes it, for this object only. The type must stay.
---@field get_local_transform fun(shape: ShapeHandle): Vector3, Quat # Within its object.
---@field set_local_transform fun(shape: ShapeHandle, position: Vector, rotation: Quat) # Of a compound's child.
bullet3d.shape = {}

---@class bullet3d.world
---@field is_valid fun(world: any): boolean # False for anything but the world.
---@field get_gravity fun(world: WorldHandle): Vector3 # The scene's gravity.
---@field set_gravity fun(world: WorldHandle, gravity: Vector) # Sleeping bodies feel it too. It replaces what `rigid_body.set_gravity` gave.
---@field get_collision_object_count fun(world: WorldHandle): integer # Of enabled objects with a collider.
---@field get_collision_objects fun(world: WorldHandle, max_results?: integer): ObjectHandle[] # Their handles.
---@field cast_ray fun(world: WorldHandle, origin: Vector, translation: Vector, filter?: QueryFilter, max_results?: integer): CastHit[] # Every hit, nearest first.
---@field cast_shape fun(world: WorldHandle, shape: QueryShape, translation: Vector, filter?: QueryFilter, max_results?: integer): CastHit[] # Sweeps a convex shape. Every hit, nearest first.
---@field cast_ray_async fun(world: WorldHandle, origin: Vector, translation: Vector, filter: QueryFilter|function?, max_results?: integer|function, callback?: fun(self: table, hits: CastHit[])) # Casts after the next physics step, then calls `callback(self, hits)`.
---@field cast_shape_async fun(world: WorldHandle, shape: QueryShape, translation: Vector, filter: QueryFilter|function?, max_results?: integer|function, callback?: fun(self: table, hits: CastHit[])) # Sweeps after the next physics step, then calls `callback(self, hits)`.
---@field cast_ray_closest fun(world: WorldHandle, origin: Vector, translation: Vector, filter?: QueryFilter): CastHit? # The nearest hit, or nil.
---@field cast_shape_closest fun(world: WorldHandle, shape: QueryShape, translation: Vector, filter?: QueryFilter): CastHit? # The nearest hit, or nil.
---@field overlap_aabb fun(world: WorldHandle, aabb: Bounds, filter?: QueryFilter, max_results?: integer): ObjectHandle[] # Objects whose bounds meet the box from `lower` to `upper`.
---@field overlap_point fun(world: WorldHandle, point: Vector, filter?: QueryFilter, max_results?: integer): ObjectHandle[] # Objects that hold the point.
---@field overlap_shape fun(world: WorldHandle, shape: QueryShape, filter?: QueryFilter, max_results?: integer): ObjectHandle[] # Objects that touch the shape.
---@field contact_test fun(world: WorldHandle, object: ObjectHandle, filter?: QueryFilter, max_results?: integer): ContactPoint[] # Where an object touches others now. Only `filter` applies, not the object's own layers.
---@field contact_pair_test fun(world: WorldHandle, a: ObjectHandle, b: ObjectHandle, max_results?: integer): ContactPoint[] # Where two objects touch now, whatever their layers.
bullet3d.world = {}

---@class go
---@field get_position fun(id?: Url): Vector3 # Relative to the parent. With no id, of this object.
---@field get_rotation fun(id?: Url): Quat # Relative to the parent.
---@field get_scale fun(id?: Url): Vector3 # Relative to the parent.
---@field get_scale_uniform fun(id?: Url): number # The smallest of the three.
---@field get_world_position fun(id?: Url): Vector3 # Never a frame late.
---@field get_world_rotation fun(id?: Url): Quat # Never a frame late.
---@field set_position fun(position: Vector, id?: Url) # Relative to the parent.
---@field set_rotation fun(rotation: Quat, id?: Url) # Relative to the parent.
---@field set_scale fun(scale: number|Vector, id?: Url) # Resizes the collider too.
---@field get_id fun(path?: string): Hash # The hash of `/id`.
---@field exists fun(id: Url): boolean # Whether the scene has it now.
---@field get_parent fun(id?: Url): Hash? # Nil at the top of the hierarchy.
---@field set_parent fun(id?: Url, parent?: Url, keep_world_transform?: boolean) # No parent detaches it.
---@field delete fun(id?: Url|Url[]) # At the end of the step. Children always go too.
---@field delete_all fun(ids: Url[]) # The same, for a list.
---@field property fun(name: string, default: any) # Sets `self[name]` from the script's `properties`, or to the default.
---@field get fun(url: Url, property: string): any # `position`, `rotation`, `euler`, `scale`, `linear_velocity`, `angular_velocity`, `mass`, `linear_damping`, `angular_damping` or a script's property; add `.x` for one part.
---@field set fun(url: Url, property: string, value: any) # The same properties.
---@field animate fun(url: Url, property: string, playback: string, to: any, easing: string, duration: number, delay?: number, done?: function) # The same properties, with the `go.PLAYBACK_` and `go.EASING_` constants.
---@field cancel_animations fun(url: Url, property?: string) # One, or all of the object's.
go = {}

---@class factory
---@field create fun(url: Url, position?: Vector, rotation?: Quat, properties?: table, scale?: number|Vector): Hash # `"#name"` spawns the prefab of that name, by default at the caller's pose. Gives its id.
factory = {}

---@class physics
---@field get_gravity fun(): Vector3 # The scene's gravity.
---@field set_gravity fun(gravity: Vector) # The same as `bullet3d.world.set_gravity`.
---@field wakeup fun(url: Url) # Wakes a body.
---@field update_mass fun(url: Url, mass: number) # Of a dynamic body.
---@field get_group fun(url: Url): Hash # The collider's `layer`.
---@field set_group fun(url: Url, group: Hash|string) # The collider's `layer`.
---@field raycast fun(from: Vector, to: Vector, groups: (Hash|string)[], options?: {all?: boolean}): table? # Skips triggers; nil on a miss. A hit has `id`, `group`, `position`, `normal` and `fraction`. With `options`, a list.
physics = {}

---@class msg
---@field url fun(socket?: Url, path?: Url, fragment?: string|Hash): MessageUrl # From one URL, from its three parts, or this object's.
---@field post fun(receiver: Url, message_id: string|Hash, message?: table) # The object's scripts get a copy in `on_message`, in the next step.
msg = {}

---@alias Vector Vector3|number[]|{x: number, y: number, z?: number}
---@alias Rotation Quat|number[]|Vector3|number
---@alias Color string|number[]|Vector3
---@alias Target GameObject|string
---@alias Bounds {lower: Vector3, upper: Vector3}

---@class Vector3
---@field x number
---@field y number
---@field z number
---@operator add(Vector3): Vector3
---@operator sub(Vector3): Vector3
---@operator mul(number): Vector3
---@operator div(number): Vector3
---@operator unm: Vector3

---@class Vector4: Vector3
---@field w number

---@class Quat
---@field x number
---@field y number
---@field z number
---@field w number
---@operator mul(Quat): Quat
---@operator mul(Vector3): Vector3

---@class Hash

---@class Contact
---@field id string # The other object's id. `gameObject.getObject(other.id)` gives the object.
---@field position Vector3 # The other object's, in world space.
---@field rotation Quat # The other object's, in world space.
---@field normal Vector3 # Points from the other object towards this one. Not in an exit.
---@field contactPoint Vector3 # In world space. Not in an exit.
---@field contactDepth number # How far the two overlap. Not in an exit.
---@field part? string # On a tile map: the id of its child that was touched. Not in an exit from a solid.
---@field isTrigger boolean # Whether either is a trigger. An exit has it only when it falls back to `onCollisionExit`.

---@class Hit
---@field object GameObject # What was hit.
---@field point Vector3 # On its surface, in world space.
---@field normal Vector3 # Out of its surface.
---@field distance number # How far the cast went.

---@class RayHit
---@field shape string # The id of the object that was hit.
---@field point Vector3 # In world space.
---@field distance number # 0 when the ray starts inside.
---@field fraction number # `distance / maxDistance`.

---This script's own values, from the scene or from `spawn`.
---@type table<string, any>
properties = {}

---@class bit
---@field tobit fun(x: number): integer # As a signed 32-bit integer.
---@field tohex fun(x: number, digits?: integer): string # As hexadecimal text.
---@field bnot fun(x: number): integer # Not.
---@field band fun(x: number, ...: number): integer # And.
---@field bor fun(x: number, ...: number): integer # Or.
---@field bxor fun(x: number, ...: number): integer # Exclusive or.
---@field lshift fun(x: number, n: integer): integer # Shifts left.
---@field rshift fun(x: number, n: integer): integer # Shifts right, filling with zeros.
---@field arshift fun(x: number, n: integer): integer # Shifts right, keeping the sign.
---@field rol fun(x: number, n: integer): integer # Rotates left.
---@field ror fun(x: number, n: integer): integer # Rotates right.
---@field bswap fun(x: number): integer # Reverses the bytes.
bit = {}

---@class os
---@field clock fun(): number # Game time, so that runs repeat.
---@field time fun(date?: table): integer # The seed plus whole seconds of game time, or the time of a date in UTC. In a window the seed is the real time.
---@field date fun(format?: string, time?: integer): string|table # Spells a time, `os.time()` by default, in UTC and in English.
---@field difftime fun(later: integer, earlier: integer): number # The seconds between two times.
os = {}

---@class debug
---@field traceback fun(message?: string): string # The scripts' calls that led here.
---@field getinfo fun(subject: integer|function, what?: string): table? # The source and lines of a function, or of a level of the scripts' calls.
debug = {}

---Equal texts give the same hash, and `tostring` shows the text.
---@type fun(text: string): Hash
hash = nil

---Prints tables in full.
---@type fun(...: any)
pprint = nil

---Runs a module from the game's folder once, and gives what it returned.
---@param name string
---@return any
function require(name) end

-- Lua 5.1's names.
unpack = table.unpack
loadstring = load
math.atan2 = math.atan
---@type fun(x: number, y: number): number
math.pow = nil
---@type fun(list: table): integer
table.getn = nil
---@type fun(t: table): number
table.maxn = nil
---@type fun(x: number): number
math.log10 = nil
math.mod = math.fmod

---@alias Url string|Hash|MessageUrl

---@class WorldHandle
---@class ObjectHandle
---@class ShapeHandle

---@class MessageUrl
---@field socket Hash
---@field path Hash
---@field fragment Hash?

---@class QueryFilter
---@field category_bits? integer # The layers that the query is on. All 16 by default.
---@field mask_bits? integer # The layers that it finds. All 16 by default.
---@field include_triggers? boolean # True by default.
---@field ignore? ObjectHandle|ObjectHandle[] # One live handle, or a list of them.
---@field report_initial_overlaps? boolean # A cast also reports what it starts in, at fraction 0. False by default.

---@class QueryShape
---@field type integer # One of `bullet3d.shape.SHAPE_TYPE_SPHERE`, `_BOX`, `_CAPSULE` and `_HULL`.
---@field diameter? number # Of a sphere or a capsule.
---@field dimensions? Vector # A box's full size.
---@field height? number # Of a capsule's middle section, along Y.
---@field vertices? Vector[] # A hull's points; at least four.
---@field position? Vector # In world space. The origin by default.
---@field rotation? Quat # None by default.
---@field target_rotation? Quat # The rotation that a sweep ends with.

---@class CastHit
---@field object ObjectHandle # What was hit.
---@field point Vector3 # In world space.
---@field normal Vector3 # Of the surface that was hit.
---@field fraction number # Of the translation, from 0 to 1.
---@field shape_index integer? # Which of the object's shapes, from 1. Nil for an initial overlap.
---@field initial_overlap boolean # Whether the cast touched it from the start.
---@field inside boolean # Whether the cast began inside it.

---@class ContactPoint
---@field object_a ObjectHandle # The object that was asked about.
---@field object_b ObjectHandle # The other one.
---@field position_a Vector3 # The point on `a`, in world space.
---@field position_b Vector3 # The point on `b`, in world space.
---@field normal_on_b Vector3 # Points from `b` towards `a`.
---@field distance number # Negative where they overlap.

---@class go
---@field PLAYBACK_NONE string
---@field PLAYBACK_ONCE_FORWARD string
---@field PLAYBACK_ONCE_BACKWARD string
---@field PLAYBACK_ONCE_PINGPONG string
---@field PLAYBACK_LOOP_FORWARD string
---@field PLAYBACK_LOOP_BACKWARD string
---@field PLAYBACK_LOOP_PINGPONG string
---@field EASING_LINEAR string
---@field EASING_INQUAD string
---@field EASING_OUTQUAD string
---@field EASING_INOUTQUAD string
---@field EASING_OUTINQUAD string
---@field EASING_INCUBIC string
---@field EASING_OUTCUBIC string
---@field EASING_INOUTCUBIC string
---@field EASING_OUTINCUBIC string
---@field EASING_INQUART string
---@field EASING_OUTQUART string
---@field EASING_INOUTQUART string
---@field EASING_OUTINQUART string
---@field EASING_INQUINT string
---@field EASING_OUTQUINT string
---@field EASING_INOUTQUINT string
---@field EASING_OUTINQUINT string
---@field EASING_INSINE string
---@field EASING_OUTSINE string
---@field EASING_INOUTSINE string
---@field EASING_OUTINSINE string
---@field EASING_INEXPO string
---@field EASING_OUTEXPO string
---@field EASING_INOUTEXPO string
---@field EASING_OUTINEXPO string
---@field EASING_INCIRC string
---@field EASING_OUTCIRC string
---@field EASING_INOUTCIRC string
---@field EASING_OUTINCIRC string
---@field EASING_INELASTIC string
---@field EASING_OUTELASTIC string
---@field EASING_INOUTELASTIC string
---@field EASING_OUTINELASTIC string
---@field EASING_INBACK string
---@field EASING_OUTBACK string
---@field EASING_INOUTBACK string
---@field EASING_OUTINBACK string
---@field EASING_INBOUNCE string
---@field EASING_OUTBOUNCE string
---@field EASING_INOUTBOUNCE string
---@field EASING_OUTINBOUNCE string
go = {}
