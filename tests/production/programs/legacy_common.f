C     Results in a common block are mapped with `to`, and so never return.
C     ! names: flux(1)
C     ! right: 110
      PROGRAM MAIN
      IMPLICIT NONE
      INTEGER N, I
      PARAMETER (N = 10)
      REAL*8 SOURCE(N), FLUX(N), TOTAL
      COMMON /FIELDS/ SOURCE, FLUX
      DO 10 I = 1, N
        SOURCE(I) = I
        FLUX(I) = 0
   10 CONTINUE
!$OMP TARGET TEAMS DISTRIBUTE PARALLEL DO
!$OMP& MAP(TO: SOURCE, FLUX)
      DO I = 1, N
        FLUX(I) = 2 * SOURCE(I)
      END DO
      TOTAL = 0
      DO I = 1, N
        TOTAL = TOTAL + FLUX(I) ! expect: stale-read
      END DO
      PRINT '(I0)', NINT(TOTAL)
      END
