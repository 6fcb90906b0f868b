C Fixed form: long directives are continued, and labels stay with their statements.
      PROGRAM FIXED
      PARAMETER (N = 12)
      DOUBLE PRECISION TEMPERATUREOFAIR(N,N), TEMPERATUREOFSEA(N,N)
      DOUBLE PRECISION FIRSTSCRATCHVALUE, SECONDSCRATCHVALUE
      CALL AGAIN(N)
      DO 20 J = 1, N ! all: yes
        DO 10 I = 1, N
          TEMPERATUREOFAIR(I,J) = I + J
          TEMPERATUREOFSEA(I,J) = I - J
   10   CONTINUE
   20 CONTINUE
      DO 30 J = 1, N ! all: firstscratchvalue, secondscratchvalue
        DO 30 I = 1, N
          FIRSTSCRATCHVALUE = TEMPERATUREOFAIR(I,J) / 3
          SECONDSCRATCHVALUE = TEMPERATUREOFSEA(I,J) / 7
   30 TEMPERATUREOFAIR(I,J) = FIRSTSCRATCHVALUE * SECONDSCRATCHVALUE
      DO 40 J = 2, N ! all: none dependence
        DO 40 I = 1, N ! all: none no-line
   40 TEMPERATUREOFSEA(I,J) = TEMPERATUREOFSEA(I,J-1) + 1
      CALL SCALE(N * N, TEMPERATUREOFAIR)
      PRINT *, TEMPERATUREOFAIR, TEMPERATUREOFSEA
      END

      SUBROUTINE SCALE(N, A)
      DOUBLE PRECISION A(*)
      DO 10 I = 1, N ! threads: parallel do; device: none device-data
        A(I) = A(I) * 3
   10 CONTINUE
      END

      SUBROUTINE AGAIN(N)
      DOUBLE PRECISION A(N)
      A = 1
      K = 0
   10 DO 20 J = 1, N ! all: none jump
        A(J) = A(J) * 2
   20 CONTINUE
      DO 30 J = N, 1, -2 ! all: yes
        A(J) = A(J) + K
   30 CONTINUE
      K = K + 1 - J
      IF (K .LT. 3) GO TO 10
      PRINT *, A, K
      END
