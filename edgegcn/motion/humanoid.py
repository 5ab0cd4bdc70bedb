"""A jointed body in MuJoCo, which is either posed frame by frame or left to fall."""

import mujoco
import numpy as np

from edgegcn.motion.motion import FPS

ROOT_ANGLES = ("heading", "pitch", "roll", "spin")
"""The pelvis's orientation: turns about z, y, x and z again, each in the frame that the one before leaves."""
LIMB_JOINTS = ("hip", "leg_out", "leg_twist", "knee", "ankle", "shoulder", "arm_out", "elbow")
JOINTS = (
    *("waist", "waist_side", "waist_twist", "neck", "neck_turn"),
    *(f"{side}_{joint}" for side in ("left", "right") for joint in LIMB_JOINTS),
)
ANGLES = ROOT_ANGLES + JOINTS
"""A posture is an array of these, in radians. All zeros is standing straight."""

_STEPS_A_FRAME = 4
_FALL_FRAMES = 3 * FPS
_ANKLE_HEIGHT = 0.075
_STIFFNESS = {"waist": 150, "neck": 15, "hip": 120, "leg": 60, "knee": 120, "ankle": 50}
"""Newton metres a radian at full muscle tone, by the first word of a joint's name. Arms have `_ARM_STIFFNESS`."""
_ARM_STIFFNESS = 30

_ARM = """
<body pos="0 {y}.18 .36">
  <joint name="{side}_shoulder" axis="0 -1 0" range="-60 180"/>
  <joint name="{side}_arm_out" axis="{y}1 0 0" range="-20 160"/>
  <site name="{side}_shoulder"/><geom fromto="0 0 0 0 0 -.28" size=".045" mass="2"/>
  <body pos="0 0 -.29">
    <joint name="{side}_elbow" axis="0 -1 0" range="0 145"/>
    <site name="{side}_elbow"/><site name="{side}_wrist" pos="0 0 -.25"/>
    <geom fromto="0 0 0 0 0 -.28" size=".035" mass="1.6"/>
  </body>
</body>"""
_LEG = """
<body pos="0 {y}.1 0">
  <joint name="{side}_hip" axis="0 -1 0" range="-20 130"/>
  <joint name="{side}_leg_out" axis="{y}1 0 0" range="-20 50"/>
  <joint name="{side}_leg_twist" axis="0 0 {y}1" range="-35 45"/>
  <site name="{side}_hip"/><geom fromto="0 0 0 0 0 -.4" size=".065" mass="8"/>
  <body pos="0 0 -.42">
    <joint name="{side}_knee" axis="0 1 0" range="0 150"/>
    <site name="{side}_knee"/><geom fromto="0 0 0 0 0 -.38" size=".05" mass="3.5"/>
    <body pos="0 0 -.41">
      <joint name="{side}_ankle" axis="0 1 0" range="-35 70"/>
      <site name="{side}_ankle"/><geom fromto="-.03 0 -.04 .14 0 -.04" size=".035" mass="1"/>
    </body>
  </body>
</body>"""
_FACE = '<site name="{side}_eye" pos=".085 {y}.033 .15"/><site name="{side}_ear" pos="0 {y}.075 .13"/>'
_SCENE = """
<mujoco>
  <option timestep="{timestep}" integrator="implicitfast" iterations="8"/>
  <default><joint armature=".05"/><geom type="capsule" contype="1" conaffinity="0"/></default>
  <worldbody>
    <geom type="plane" size="0 0 1" conaffinity="1" contype="0" priority="1"/>
    <body mocap="true"><geom type="box" size=".22 .25 .5" pos="0 0 -.5" conaffinity="1" contype="0"/></body>
    <body>
      <freejoint/><geom fromto="0 -.07 .02 0 .07 .02" size=".1" mass="11"/>
      {legs}
      <body pos="0 0 .13">
        <joint name="waist" axis="0 1 0" range="-25 60"/>
        <joint name="waist_side" axis="1 0 0" range="-35 35"/>
        <joint name="waist_twist" axis="0 0 1" range="-45 45"/>
        <geom fromto="0 -.05 .08 0 .05 .08" size=".1" mass="9"/>
        <geom fromto="0 -.08 .27 0 .08 .27" size=".11" mass="14"/>
        {arms}
        <body pos="0 0 .42">
          <joint name="neck" axis="0 1 0" range="-45 50"/><joint name="neck_turn" axis="0 0 1" range="-70 70"/>
          <geom type="sphere" pos="0 0 .14" size=".1" mass="5"/><site name="nose" pos=".11 0 .11"/>{face}
        </body>
      </body>
    </body>
  </worldbody>
</mujoco>"""


class Humanoid:
    """A person of 1.72 m and 71 kg, on a floor with one box for furniture. Used by one thread at a time."""

    def __init__(self, keypoints: tuple[str, ...]) -> None:
        parts = {"arms": _ARM, "legs": _LEG, "face": _FACE}
        both = {name: xml.format(side="left", y="") + xml.format(side="right", y="-") for name, xml in parts.items()}
        self._model = mujoco.MjModel.from_xml_string(_SCENE.format(timestep=1 / FPS / _STEPS_A_FRAME, **both))
        self._data = mujoco.MjData(self._model)
        self._sites = [self._model.site(name).id for name in keypoints]
        self._joints = np.array([self._model.joint(name).id for name in JOINTS])
        self._places = self._model.jnt_qposadr[self._joints]
        words = (name.removeprefix("left_").removeprefix("right_").split("_")[0] for name in JOINTS)
        self._stiffness = np.array([_STIFFNESS.get(word, _ARM_STIFFNESS) for word in words], float)

    def posed(self, postures: np.ndarray) -> np.ndarray:
        """Keypoints [frames, 17, 3] for postures [frames, `ANGLES`], with the pelvis at the origin."""
        poses = np.empty((len(postures), len(self._sites), 3), np.float32)
        for pose, posture in zip(poses, postures, strict=True):
            self._take(posture)
            pose[:] = self._data.site_xpos
        return poses[:, self._sites]

    def fall(
        self, start: np.ndarray, reflex: np.ndarray, rest: np.ndarray, seated: bool, random: np.random.Generator
    ) -> np.ndarray:
        """Keypoints [frames, 17, 3] of a body that loses its balance in the posture `start`.

        Its muscles pull towards the posture `reflex` as it goes down, and then weakly towards `rest`.
        """
        model, data = self._model, self._data
        mujoco.mj_resetData(model, data)
        self._take(start)
        data.qpos[2] = _ANKLE_HEIGHT - data.site_xpos[:, 2].min()
        direction = random.uniform(-1.9, 1.9) if seated else random.uniform(-np.pi, np.pi)
        away, push = np.array([np.cos(direction), np.sin(direction)]), random.uniform(0.2, 1) + 0.5 * seated
        data.qvel[:2], data.qvel[3:5] = push * away, push * random.uniform(0.5, 2) * away[::-1] * (-1, 1)
        if seated:
            data.mocap_pos[0] = -0.12, 0, data.qpos[2] - 0.09
        else:
            data.mocap_pos[0] = *(away * random.uniform(0.8, 1.3)), random.choice([-1, -1, -1, 0.4, 0.7])
        # Less gravity stands in for a person who resists, or holds on to something.
        model.opt.gravity[2] = -9.81 * random.uniform(0.35, 1)
        model.geom_friction[0, 0] = np.exp(random.uniform(np.log(0.15), 0))
        tone = self._stiffness * np.exp(random.uniform(-2.5, 0) + random.uniform(-0.7, 0.3, len(JOINTS)))
        model.dof_damping[model.jnt_dofadr[self._joints]] = 0.5 + tone * random.uniform(0.05, 0.3)
        times = np.cumsum([0, random.uniform(0.3, 0.9), random.uniform(0.1, 0.6), random.uniform(0.4, 1.2)]) * FPS
        targets = np.stack([start, reflex, reflex, rest])[:, len(ROOT_ANGLES) :]
        shares = np.stack([np.interp(np.arange(_FALL_FRAMES), times, key) for key in np.eye(len(times))], 1)
        poses = np.empty((_FALL_FRAMES, len(self._sites), 3), np.float32)
        for pose, target, resting in zip(poses, shares @ targets, shares[:, -1], strict=True):
            model.qpos_spring[self._places], model.jnt_stiffness[self._joints] = target, tone * (1 - 0.6 * resting)
            mujoco.mj_step(model, data, _STEPS_A_FRAME)
            pose[:] = data.site_xpos
        return poses[:, self._sites]

    def _take(self, posture: np.ndarray) -> None:
        position = self._data.qpos
        position[:3], position[self._places] = 0, posture[len(ROOT_ANGLES) :]
        tilt, spin = np.empty(4), posture[3] / 2
        mujoco.mju_euler2Quat(tilt, posture[:3], "zyx")
        mujoco.mju_mulQuat(position[3:7], tilt, np.array([np.cos(spin), 0, 0, np.sin(spin)]))
        mujoco.mj_kinematics(self._model, self._data)
