# Azure Kinect's Body Tracking SDK.
centre: pelvis
spine: [pelvis, spine_navel]
shoulders: [left_shoulder, right_shoulder]
joints: # in keypoint order; each with the joint that its bone starts from
  pelvis: pelvis
  spine_navel: pelvis
  spine_chest: spine_navel
  neck: spine_chest
  left_clavicle: spine_chest
  left_shoulder: left_clavicle
  left_elbow: left_shoulder
  left_wrist: left_elbow
  left_hand: left_wrist
  left_hand_tip: left_hand
  left_thumb: left_wrist
  right_clavicle: spine_chest
  right_shoulder: right_clavicle
  right_elbow: right_shoulder
  right_wrist: right_elbow
  right_hand: right_wrist
  right_hand_tip: right_hand
  right_thumb: right_wrist
  left_hip: pelvis
  left_knee: left_hip
  left_ankle: left_knee
  left_foot: left_ankle
  right_hip: pelvis
  right_knee: right_hip
  right_ankle: right_knee
  right_foot: right_ankle
  head: neck
  nose: head
  left_eye: nose
  left_ear: left_eye
  right_eye: nose
  right_ear: right_eye
