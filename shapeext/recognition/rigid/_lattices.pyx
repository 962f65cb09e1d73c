"""The scene on the lattices of a bank's appearances: sampled, aligned by its tones, and compared."""

import numpy as np

from libc.math cimport cos, fabs, hypot, log2, sin, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from shapeext._kernels cimport Plane, sx_image
from shapeext._solver cimport solve
from shapeext.recognition.rigid._vector cimport (
    ANGLE, FLIP, POSE_COLUMNS, RADIUS, SHEAR, STRETCH, SX_BODY, SX_LATTICE, SX_LAYERS, SX_PICTURE,
    SX_TRANSPARENCY, X, Y, check_numbers, rigid_kernels, sx_likeness, sx_view
)

LATTICE, LAYERS = SX_LATTICE, SX_LAYERS

cdef enum:
    MOST_OCTAVES = 20
    CELLS = SX_LATTICE * SX_LATTICE
    LIKENESSES = 9
    # The columns of an appearance's frame, which appearance.py describes.
    BLUR = 4
    CHANNELS = 5
    CUT_OUT = 6

cdef double PIXEL_BLUR = 0.55  # the deviation of a pixel's own width and of interpolation, in pixels
cdef double LEAST_VARIANCE = 0.45  # in square cells; it forgives a stroke of another width
cdef double RIVAL_VARIANCE = 0.3  # less, as look-alikes differ in details
cdef double DAMPING = 0.01  # of the mean of the normal equations' diagonal


cdef class Sampler:
    """The first `octaves` octaves of an image's one or three channels."""

    cdef sx_image images[MOST_OCTAVES][3]
    cdef double origins[MOST_OCTAVES][2]
    cdef int octaves, channels
    cdef list planes

    def __cinit__(self, pyramids, int octaves):
        cdef Plane plane
        self.channels, self.octaves, self.planes = len(pyramids), 0, []
        if self.channels not in (1, 3):
            raise ValueError("an image has one channel or three")
        for number in range(min(octaves, MOST_OCTAVES)):
            grid = pyramids[0].grid(2**number)
            if grid.width < 4 or grid.height < 2:
                break
            for channel, pyramid in enumerate(pyramids):
                plane = pyramid.octave(number).plane
                self.images[number][channel] = plane.image
                self.planes.append(plane)
            self.origins[number][0], self.origins[number][1] = grid.x, grid.y
            self.octaves += 1

    def sample(self, const double[:, :, ::1] transforms):
        """Return (N, channels, LATTICE, LATTICE) tones, and the steps of the octaves that gave them.

        The (N, 2, 3) transforms take a cell's column and row to the image.
        """
        if transforms.shape[1] != 2 or transforms.shape[2] != 3:
            raise ValueError("lattices need (N, 2, 3) transforms")
        cdef Py_ssize_t i, count = transforms.shape[0]
        cdef float[:, :, :, ::1] out = np.empty((count, self.channels, SX_LATTICE, SX_LATTICE), np.float32)
        cdef double[::1] steps = np.empty(count)
        cdef sx_view view
        with nogil:
            for i in range(count):
                steps[i] = self.read(&transforms[i, 0, 0], &view)
                memcpy(&out[i, 0, 0, 0], view.tones, self.channels * sizeof(view.tones[0]))
        return out.base, steps.base

    def align(self, bank, const int64_t[::1] numbers, double[:, ::1] poses, const double[:, :, ::1] bounds,
              int steps):
        """Move `poses` in place, within each contour's `bounds`, while that raises their correlation."""
        cdef const float[:, :, :, ::1] layers = bank.layers
        cdef const float[:, ::1] frames = bank.lattice_frames
        check(numbers, poses, layers.shape[0])
        if bounds.shape[0] != layers.shape[0] or bounds.shape[1] != 2 or bounds.shape[2] != POSE_COLUMNS:
            raise ValueError("bounds must be two poses for each contour")
        cdef sx_view view
        cdef float[6][7] sums
        cdef double[POSE_COLUMNS] pose
        cdef double best, correlation
        cdef int step, unknowns
        cdef Py_ssize_t i, number
        with nogil:
            for i in range(poses.shape[0]):
                number, best = numbers[i], -1
                unknowns = 4 + (bounds[number, 1, STRETCH] > 0) + (bounds[number, 1, SHEAR] > 0)
                memcpy(pose, &poses[i, 0], sizeof(pose))
                for step in range(steps + 1):
                    self.look(&frames[number, 0], pose, &view)
                    correlation = rigid_kernels().lattice_equations(
                        &layers[number, 0, 0, 0], &view, &frames[number, 0], unknowns * (step < steps), sums
                    )
                    if not correlation > best:
                        break
                    memcpy(&poses[i, 0], pose, sizeof(pose))
                    if step == steps or 1 - correlation > 0.97 * (1 - best):
                        break
                    best = correlation
                    move(pose, sums, unknowns, &bounds[number, 0, 0], &bounds[number, 1, 0])

    def compare(self, bank, const int64_t[::1] numbers, const double[:, ::1] poses):
        """Return a row of the columns of ``sx_likeness`` for each pose."""
        cdef const float[:, :, :, ::1] layers = bank.layers
        cdef const float[:, ::1] frames = bank.lattice_frames
        check(numbers, poses, layers.shape[0])
        cdef float[:, ::1] out = np.empty((poses.shape[0], LIKENESSES), np.float32)
        cdef sx_view view
        cdef Py_ssize_t i
        with nogil:
            for i in range(poses.shape[0]):
                self.look(&frames[numbers[i], 0], &poses[i, 0], &view)
                rigid_kernels().compare(&layers[numbers[i], 0, 0, 0], &view, <sx_likeness*>&out[i, 0])
        return np.nan_to_num(out.base, copy=False, posinf=0, neginf=0)

    def correlate_rivals(self, bank, const int64_t[::1] numbers, transforms, const int64_t[::1] starts,
                         const double[:, :, ::1] windows):
        """Return each fit's correlation with the scene, over the bodies of all its rivals and at one blur.

        `starts` divides the fits into groups of rivals, and `windows` are the groups' lattices.
        """
        cdef const float[:, :, :, ::1] layers = bank.layers
        cdef const float[:, :, ::1] inks = bank.isolated
        cdef const float[:, ::1] frames = bank.lattice_frames
        check_numbers(numbers, len(transforms), layers.shape[0])
        groups = np.repeat(np.arange(windows.shape[0]), np.diff(starts))
        if starts[0] or len(groups) != len(transforms) or windows.shape[1] != 2 or windows.shape[2] != 3:
            raise ValueError("the groups do not divide the fits")
        own = np.asarray(frames)[numbers]
        onto = np.asarray(windows)[groups]
        onto[..., 2] -= transforms[..., 2]
        onto = np.linalg.inv(transforms[..., :2]) @ onto
        onto[..., 2] -= own[:, :2]
        pitches = np.hypot(onto[:, 0, :2], onto[:, 1, :2])
        variances = (PIXEL_BLUR * own[:, BLUR]) ** 2 + own[:, 2] * own[:, 3] / 6  # with interpolation
        cdef const float[:, :, ::1] to = np.ascontiguousarray(onto / own[:, 2:4, None], np.float32)
        cdef const double[:, ::1] blurs = np.ascontiguousarray(variances[:, None] / pitches**2)
        cdef double[::1] out = np.empty(numbers.shape[0])
        cdef float[SX_BODY + 1][CELLS] drawn
        cdef float[CELLS] body, unused
        cdef double[2] common
        cdef sx_view view
        cdef Py_ssize_t group, i
        cdef double step, seen
        cdef int axis, k
        with nogil:
            for group in range(windows.shape[0]):
                step = self.read(&windows[group, 0, 0], &view)
                for axis in range(2):
                    seen = (PIXEL_BLUR * step / hypot(windows[group, 0, axis], windows[group, 1, axis])) ** 2
                    common[axis] = seen
                    for i in range(starts[group], starts[group + 1]):
                        common[axis] = max(common[axis], min(blurs[i, axis], seen + 1))
                    view.scene_blur[axis] = RIVAL_VARIANCE + common[axis] - seen
                memset(drawn[SX_BODY], 0, sizeof(body))
                for i in range(starts[group], starts[group + 1]):
                    redraw(&layers[numbers[i], SX_BODY, 0, 0], &to[i, 0, 0], body, unused)
                    for k in range(CELLS):
                        drawn[SX_BODY][k] = max(drawn[SX_BODY][k], body[k])
                for i in range(starts[group], starts[group + 1]):
                    redraw(&inks[numbers[i], 0, 0], &to[i, 0, 0], drawn[SX_PICTURE], unused)
                    view.is_cut_out = frames[numbers[i], CUT_OUT] != 0
                    if view.is_cut_out:
                        redraw(&layers[numbers[i], SX_TRANSPARENCY, 0, 0], &to[i, 0, 0],
                               drawn[SX_TRANSPARENCY], unused)
                    for axis in range(2):
                        view.example_blur[axis] = RIVAL_VARIANCE + max(common[axis] - blurs[i, axis], 0)
                    out[i] = rigid_kernels().lattice_equations(drawn[0], &view, NULL, 0, NULL)
        return np.nan_to_num(out.base, copy=False, posinf=0, neginf=0)

    cdef double read(self, const double* to, sx_view* view) noexcept nogil:
        """Sample the coarsest octave whose pixels are not much wider than the cells, and return its step."""
        cdef double pitch = sqrt(hypot(to[0], to[3]) * hypot(to[1], to[4]))
        cdef int channel, k, octave = <int>min(log2(max(1.25 * pitch, 1)), self.octaves - 1)
        cdef float[6] onto
        view.channels = self.channels
        if octave < 0:  # the image is a sliver
            memset(view.tones, 0, sizeof(view.tones))
            memset(view.framed, 0, sizeof(view.tones[0]))
            return 1
        for k in range(6):
            onto[k] = (to[k] - (self.origins[octave][k // 3] if k % 3 == 2 else 0)) / (1 << octave)
        for channel in range(self.channels):
            rigid_kernels().sample_lattice(&self.images[octave][channel], onto, view.tones[channel],
                                           view.framed)
        return 1 << octave

    cdef void look(self, const float* frame, const double* pose, sx_view* view) noexcept nogil:
        cdef double[4] m
        linear_part(pose, m)
        cdef double[6] to = [
            m[0] * frame[2], m[1] * frame[3], pose[X] + m[0] * frame[0] + m[1] * frame[1],
            m[2] * frame[2], m[3] * frame[3], pose[Y] + m[2] * frame[0] + m[3] * frame[1],
        ]
        cdef double step = self.read(to, view), own, seen
        cdef int axis
        for axis in range(2):
            own = (PIXEL_BLUR * frame[BLUR] / frame[2 + axis]) ** 2
            seen = (PIXEL_BLUR * step / hypot(to[axis], to[3 + axis])) ** 2
            view.example_blur[axis] = LEAST_VARIANCE + max(seen - own, 0)
            view.scene_blur[axis] = LEAST_VARIANCE + max(own - seen, 0)
        view.shared_channels, view.is_cut_out = min(self.channels, <int>frame[CHANNELS]), frame[CUT_OUT] != 0


cdef inline void redraw(const float* cells, const float* to, float* out, float* framed) noexcept nogil:
    cdef sx_image image = sx_image(cells, True, SX_LATTICE, SX_LATTICE, SX_LATTICE, 0, 1)
    rigid_kernels().sample_lattice(&image, to, out, framed)


cdef inline void linear_part(const double* pose, double* m) noexcept nogil:
    cdef double c = pose[RADIUS] * cos(pose[ANGLE]), s = pose[RADIUS] * sin(pose[ANGLE])
    cdef double wide = 1 + pose[STRETCH], tall = 1 - pose[STRETCH], shear = pose[SHEAR]
    m[0], m[1] = pose[FLIP] * (c * wide - s * shear), c * shear - s * tall
    m[2], m[3] = pose[FLIP] * (s * wide + c * shear), s * shear + c * tall


cdef void move(double* pose, float[6][7] sums, int unknowns, const double* least,
               const double* greatest) noexcept nogil:
    """Solve for a small move of the unit contour, and make it."""
    cdef float[6] by = [0, 0, 0, 0, 0, 0]
    cdef double[4] m
    cdef float damping = DAMPING * (sums[0][0] + sums[1][1]) / 2 + 1e-12
    cdef int j
    for j in range(unknowns):
        sums[j][j] += damping
    solve(sums[0], 7, unknowns)
    for j in range(unknowns):
        by[j] = sums[j][6] if fabs(sums[j][6]) < 0.3 else 0
    linear_part(pose, m)
    pose[X] += m[0] * by[0] + m[1] * by[1]
    pose[Y] += m[2] * by[0] + m[3] * by[1]
    pose[ANGLE] += pose[FLIP] * by[2]
    pose[RADIUS] *= 1 + by[3]
    pose[STRETCH] += by[4]
    pose[SHEAR] += pose[FLIP] * by[5]
    for j in range(FLIP):
        pose[j] = min(max(pose[j], least[j]), greatest[j])


cdef int check(const int64_t[::1] numbers, const double[:, ::1] poses, Py_ssize_t contours) except -1:
    if poses.shape[1] != POSE_COLUMNS:
        raise ValueError("poses need 8 columns")
    return check_numbers(numbers, poses.shape[0], contours)
