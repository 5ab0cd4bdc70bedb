/* The header as C99, and the C boundary's answers to misuse: c_api BUNDLE, on the idle driver. */
#undef NDEBUG
#include <assert.h>
#include <edgegcn_plugins.h>
#include <edgegcn_tools.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REFUSED(call, words) assert((call) == EDGEGCN_INPUT_ERROR && strstr(edgegcn_last_error(), words))

static void count_message(void* count, edgegcn_log_level level, const char* message) {
  *(int*)count += level == EDGEGCN_LOG_INFO && !strcmp(message, "running fused on Idle GPU (sm_87)");
}

static edgegcn_recognizer* load(const char* bundle) {
  int messages = 0;
  edgegcn_options options = {.backend = "fusde"};
  edgegcn_recognizer* recognizer = (edgegcn_recognizer*)&messages;
  REFUSED(edgegcn_load(bundle, &options, &recognizer), "unknown back end 'fusde'");
  assert(!recognizer && !edgegcn_describe(recognizer));
  REFUSED(edgegcn_load(NULL, NULL, &recognizer), "bundle is NULL");
  REFUSED(edgegcn_load(bundle, NULL, NULL), "recognizer is NULL");
  options = (edgegcn_options){.max_batch = -1};
  REFUSED(edgegcn_load(bundle, &options, &recognizer), "max_batch of 0 or more");
  options = (edgegcn_options){.device = 1};
  assert(edgegcn_load(bundle, &options, &recognizer) == EDGEGCN_BACKEND_ERROR);
  assert(strstr(edgegcn_last_error(), "there is no GPU 1"));
  options = (edgegcn_options){.max_batch = 2, .log = count_message, .log_context = &messages};
  assert(edgegcn_load(bundle, &options, &recognizer) == EDGEGCN_OK && messages == 1);
  return recognizer;
}

int main(int argc, char** argv) {
  assert(argc == 2);
  edgegcn_recognizer* recognizer = load(argv[1]);
  const edgegcn_description* model = edgegcn_describe(recognizer);
  enum { COUNT = 3 };
  float* keypoints = calloc(COUNT * model->frames * model->joints * model->channels, sizeof(float));
  float* outputs = calloc(COUNT * model->classes, sizeof(float));
  keypoints[0] = 1;
  const edgegcn_clip good = {keypoints, 1, model->frames, model->joints, model->channels};
  edgegcn_clip clips[COUNT] = {good, good, good};
  size_t labels[COUNT] = {9, 9, 9}, persons;

  assert(edgegcn_predict(recognizer, clips, COUNT, labels, outputs, NULL) == EDGEGCN_OK);
  assert(labels[COUNT - 1] == 0 && outputs[COUNT * model->classes - 1] == 1.f / model->classes);
  assert(edgegcn_predict(recognizer, NULL, 0, NULL, NULL, NULL) == EDGEGCN_OK);
  const char* doubts[COUNT] = {"", "", ""};
  assert(edgegcn_predict_with_doubts(recognizer, clips, COUNT, NULL, NULL, NULL, doubts) == EDGEGCN_OK && !doubts[2]);
  REFUSED(edgegcn_set_input_check(NULL, 0), "recognizer is NULL");
  REFUSED(edgegcn_set_log(NULL, NULL, NULL), "recognizer is NULL");
  clips[2].keypoints = NULL;
  REFUSED(edgegcn_predict(recognizer, clips, COUNT, NULL, NULL, NULL), "clip 2: keypoints is NULL");
  assert(edgegcn_last_error_clip() == 2);
  clips[1].persons = SIZE_MAX / 2 + 2;
  REFUSED(edgegcn_predict(recognizer, clips, COUNT, NULL, NULL, NULL), "the limit is 8,000,000 poses");
  assert(edgegcn_last_error_clip() == 1);
  clips[0].frames = 1000001;
  REFUSED(edgegcn_predict(recognizer, clips, COUNT, NULL, NULL, NULL), "the limit is 1,000,000");
  REFUSED(edgegcn_predict(recognizer, NULL, 1, NULL, NULL, NULL), "clips is NULL");
  assert(edgegcn_last_error_clip() == -1);
  REFUSED(edgegcn_predict(NULL, &good, 1, NULL, NULL, NULL), "recognizer is NULL");
  REFUSED(edgegcn_fit(recognizer, &good, NULL, &persons), "fitted is NULL");
  REFUSED(edgegcn_fit(recognizer, &good, keypoints, NULL), "persons is NULL");
  REFUSED(edgegcn_enqueue(recognizer, keypoints, 1, model->persons + 1, outputs, NULL), "persons, got");
  REFUSED(edgegcn_enqueue(recognizer, keypoints, 1, 1, NULL, NULL), "logits is NULL");
  assert(edgegcn_enqueue(recognizer, keypoints, COUNT, 1, outputs, NULL) == EDGEGCN_OK);
  assert(outputs[COUNT * model->classes - 1] == 0);

  printf("%s %s %zu %zu %zu %zu %d %g %s\n", edgegcn_version(), model->layout, model->persons, model->frames,
         model->joints, model->channels, model->has_confidence, model->fps, model->labels[model->classes - 1]);
  assert(edgegcn_close(recognizer) == EDGEGCN_OK && !strcmp(model->backend, "fused"));
  assert(edgegcn_predict(recognizer, &good, 1, NULL, NULL, NULL) == EDGEGCN_BACKEND_ERROR);
  edgegcn_free(recognizer);
  edgegcn_free(NULL);
  free(keypoints);
  free(outputs);
  return 0;
}
