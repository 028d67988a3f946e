/* CPU kernels that go wrong in each way that a plug-in can, and some that do not. */
#include <gemmprof/plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef const gemmprof_problem* Problem;
typedef const gemmprof_arguments* Arguments;

static const char* sound(Problem p, Arguments x) {
  const float *a = x->a, *b = x->b;
  for (int64_t i = 0; i < p->m * p->n; ++i) {
    float sum = 0;
    for (int64_t s = 0; s < p->k; ++s) sum += a[i % p->m * p->k + s] * b[i / p->m * p->k + s];
    ((float*)x->d)[i] = sum;
  }
  return NULL;
}

static const char* wrong(Problem p, Arguments x) {
  sound(p, x);
  ((float*)x->d)[3] += 1;
  return NULL;
}

static const char* overruns(Problem p, Arguments x) {
  ((float*)x->d)[p->m * p->n] = 0;
  return sound(p, x);
}

static const char* spoils_a(Problem p, Arguments x) {
  sound(p, x);
  ((float*)x->a)[0] += 1;
  return NULL;
}

static const char* spoils_a_and_fails(Problem p, Arguments x) {
  spoils_a(p, x);
  return "too late";
}

static const char* idle(Problem p, Arguments x) { return NULL; }
static const char* complains(Problem p, Arguments x) { return "out of luck"; }
static const char* mumbles(Problem p, Arguments x) { return ""; }
static const char* crashes(Problem p, Arguments x) { abort(); }
static const char* exits(Problem p, Arguments x) { exit(0); }

static const char* hangs(Problem p, Arguments x) {
  for (;;) pause();
}

/* Each kernel counts its own launches: how many another has had by then depends on the clock. */
static const char* start_count(Problem p, void** state) {
  *state = calloc(1, sizeof(int));
  return NULL;
}

static int count_launch(Arguments x) { return ++*(int*)x->state; }

/* Calibrating takes at most 2 x 4096 launches, and is over by then. */
static const char* wears_out(Problem p, Arguments x) {
  return count_launch(x) < 9000 ? sound(p, x) : crashes(p, x);
}

static const char* lapses(Problem p, Arguments x) {
  return count_launch(x) % 50 != 0 ? sound(p, x) : wrong(p, x);
}

/* Its lapses are far smaller than rounding. */
static const char* wavers(Problem p, Arguments x) {
  sound(p, x);
  if (count_launch(x) % 50 == 0) *(char*)x->d ^= 1;
  return NULL;
}

static const char* needs_even_k(Problem p) { return p->k % 2 == 0 ? NULL : "k is odd"; }
static const char* crashes_when_asked(Problem p) { abort(); }
static const char* cannot_prepare(Problem p, void** state) { return "no tables"; }
static int64_t negative(Problem p, void* state) { return -1; }

static const char* keep_k(Problem p, void** state) {
  *state = malloc(sizeof p->k);
  *(int64_t*)*state = p->k;
  printf("[prepare %d]", (int)p->k);
  return NULL;
}

static const char* uses_state(Problem p, Arguments x) {
  return *(int64_t*)x->state == p->k ? sound(p, x) : "another problem's state";
}

static void free_k(void* state) {
  printf("[release %d]", (int)*(int64_t*)state);
  free(state);
}

/* It prints what it is handed, and leaves it at that. */
static const char* echoes(Problem p, Arguments x) {
  printf("%d %d %d %d|", (int)p->m, (int)p->n, (int)p->k, (int)p->batch_count);
  printf("%s:%s %d %d|%s:%s %s|", p->a.type, p->a.layout, (int)p->a.ld, (int)p->a.batch_stride,
         p->d.type, p->d.layout, p->c.type);
  printf("%s %s %s %s %u|", p->accum, p->kind, p->activation, p->bias, p->features);
  printf("%g %g %g %d|", *(const float*)x->device_alpha, *(const float*)x->device_beta, *x->scale_a,
         x->bias && x->c && !x->scale_b);
  return NULL;
}

#define KERNEL(name, ...) \
  { #name, GEMMPROF_CPU, "A=f32", __VA_ARGS__ }
#define COUNTING(...) KERNEL(__VA_ARGS__, .prepare = start_count, .release = free)

GEMMPROF_PLUGIN(KERNEL(spoils_a, spoils_a), KERNEL(spoils_a_and_fails, spoils_a_and_fails),
                KERNEL(sound, sound), KERNEL(wrong, wrong), KERNEL(overruns, overruns),
                KERNEL(idle, idle), KERNEL(mumbles, mumbles), KERNEL(complains, complains),
                KERNEL(crashes, crashes), KERNEL(exits, exits), KERNEL(hangs, hangs),
                COUNTING(wears_out, wears_out), COUNTING(lapses, lapses), COUNTING(wavers, wavers),
                COUNTING(claims_not_to_waver, wavers, GEMMPROF_DETERMINISTIC),
                KERNEL(sound_for_even_k, sound, .why_unsupported = needs_even_k),
                KERNEL(crashes_when_asked, sound, .why_unsupported = crashes_when_asked),
                KERNEL(cannot_prepare, sound, .prepare = cannot_prepare),
                KERNEL(negative_workspace, sound, .workspace_bytes = negative),
                KERNEL(uses_state, uses_state, .prepare = keep_k, .release = free_k),
                {"for_a_gpu", GEMMPROF_GPU, "A=f32", sound},
                {"echoes", GEMMPROF_CPU, "A=e4m3 D=f16:row activation=relu bias=true", echoes, 31})
